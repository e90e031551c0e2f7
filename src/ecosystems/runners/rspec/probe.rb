# Listens to the reporter that tells RSpec's formatters, so that the project's choice of those stays as it is.
module FixMe
  module RSpecProbe
    def start(count, *)
      fix_me
      @fix_me_left = count
      super
    end

    def example_started(example)
      @fix_me&.started(*fix_me_place(example))
      super
    end

    def example_finished(example)
      if @fix_me
        @fix_me_left -= 1
        result = example.execution_result
        status = { passed: "passed", pending: "skipped" }.fetch(result.status, "failed")
        errors = result.exception.respond_to?(:all_exceptions) ? result.exception.all_exceptions : [result.exception]
        @fix_me.result(*fix_me_place(example), status, errors.compact.map { |error| FixMe.describe(error) }.join("\n"))
      end
      super
    end

    def notify_non_example_exception(error, context)
      file = context[/while loading (.+\.rb)/, 1]
      fix_me&.error(file && File.expand_path(file), FixMe.describe(error))
      super
    end

    def fail_fast_limit_met?
      @fix_me ? false : super
    end

    def finish
      @fix_me&.finish if @fix_me_left&.zero?
      super
    end

    private

    def fix_me
      @fix_me_folder ||= Dir.pwd
      @fix_me ||= Report.current ? nil : Report.new("rspec")
    end

    # An example with no description is given one from its last matcher, which depends on how far it got.
    def fix_me_place(example)
      (@fix_me_places ||= {}.compare_by_identity)[example] ||= begin
        group = example.example_group
        unnamed = (@fix_me_unnamed ||= {})[group] ||= group.examples.select { |each| each.metadata[:description].to_s.empty? }
        own = unnamed.include?(example) ? "example #{unnamed.index(example) + 1}" : example.description
        [File.expand_path(example.metadata[:rerun_file_path], @fix_me_folder), [*group.parent_groups.reverse.map(&:description), own]]
      end
    end
  end
  PATCHES["RSpec::Core::Reporter"] = RSpecProbe
end
