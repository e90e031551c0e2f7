# Listens to the reporter that holds all the others, which plug-ins such as minitest-reporters leave in place.
module FixMe
  module MinitestProbe
    def start
      unless Report.current
        @fix_me = Report.new("minitest")
        @fix_me_folder = Dir.pwd
      end
      super
    end

    def prerecord(suite, name)
      @fix_me&.started(*fix_me_place(suite.instance_method(name).source_location, suite.name, name))
      super
    end

    def record(result)
      return super unless @fix_me

      status = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      errors = result.failures.map { |failure| FixMe.describe(failure.respond_to?(:error) ? failure.error : failure) }
      @fix_me.result(*fix_me_place(result.source_location, result.klass, result.name), status, errors.join("\n"))
      super
    rescue Interrupt
      # This is how Rails stops at the first failure.
      @fix_me_stopped = true
      raise
    end

    def report
      @fix_me&.finish unless @fix_me_stopped
      super
    end

    private

    # A spec's method is numbered by its place, which a new test above it would move.
    def fix_me_place(location, suite, name)
      [location && File.expand_path(location.first, @fix_me_folder), [suite.to_s, name.to_s.sub(/\Atest_\d{4}_/, "")]]
    end
  end
  PATCHES["Minitest::CompositeReporter"] = MinitestProbe

  # When a file does not load, Minitest runs nothing.
  at_exit do
    error = $!
    if error && !error.is_a?(SystemExit) && !Report.current && defined?(::Minitest::Test)
      Report.new("minitest").error(nil, describe(error).gsub(/^(?=[\w.][^\s:]*\.rb:\d)/, "#{Dir.pwd}/"))
    end
  end
end
