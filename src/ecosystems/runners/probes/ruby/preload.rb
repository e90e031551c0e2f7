# Loaded into every Ruby process of a test command. It attaches a probe when a runner's class has been defined.
# It comes before Bundler, so it loads no gem: that would settle the gem's version.
module FixMe
  PROBES = File.expand_path("..", __dir__)
  NAME_OF = Module.instance_method(:name)
  # By a class's name, the module that each runner's probe.rb wants prepended to it.
  PATCHES = {}

  # Writes the records that src/ecosystems/runners/probe-report.ts reads.
  class Report
    class << self
      # While a run is open, any other in this process belongs to a test.
      attr_accessor :current
    end

    def initialize(runner)
      require "digest/sha2"
      Report.current = self
      @sum = "probe.#{Random.urandom(8).unpack1('H*')}"
      # Opened now, since tests may fake the file system.
      @file = File.open(File.join(PROBES, "reports", @sum), "ab")
      @file.sync = true
      @process = Process.pid
      @lock = Mutex.new
      FixMe.hide_probes
      write(kind: "runner", runner: runner)
    end

    def started(file, name)
      write(kind: "case", file: file, name: name, status: "unfinished", interim: true)
    end

    def result(file, name, status, message = "")
      write(kind: "case", file: file, name: name, status: status, message: message)
    end

    def error(file, message)
      write(kind: "error", file: file, name: [], message: message)
    end

    def finish
      write(kind: "end")
    end

    private

    # Each line starts with a checksum of all before it, which shows any later change.
    def write(record)
      return unless Process.pid == @process

      line = json(record)
      @lock.synchronize do
        @sum = Digest::SHA256.hexdigest(@sum + line)[0, 16]
        @file.write("#{@sum}#{line}\n")
      end
    end

    # Loading the json library would give every object methods that the tests should not find.
    def json(value)
      case value
      when Hash then "{#{value.map { |key, each| "\"#{key}\":#{json(each)}" }.join(',')}}"
      when Array then "[#{value.map { |each| json(each) }.join(',')}]"
      when nil then "null"
      when true then "true"
      else
        text = value.to_s.dup.force_encoding("UTF-8").scrub
        "\"#{text.gsub(/["\\\x00-\x1f]/) { |mark| format('\\u%04x', mark.ord) }}\""
      end
    end
  end

  # Takes the probes out of the environment, so that runners which the tests start are left alone.
  def self.hide_probes
    ["-r#{PROBES}/ruby/preload.rb", "--require \"#{PROBES}/node/preload.cjs\"", "#{PROBES}/bin", "#{PROBES}/python"].each do |part|
      ENV.select { |_, value| value.b.include?(part.b) }.each do |name, value|
        ENV[name] = value.gsub(/#{Regexp.escape(part)}[ :]?/, "").strip
        ENV.delete(name) if ENV[name].empty?
      end
    end
  end

  def self.describe(error)
    "#{error.class}: #{error.message}\n#{Array(error.backtrace).first(30).join("\n")}"
  end

  Dir.glob("*/probe.rb", base: File.dirname(PROBES)).each { |probe| require File.join(File.dirname(PROBES), probe) }

  TracePoint.new(:end) do |point|
    patch = PATCHES.delete(NAME_OF.bind(point.self).call)
    point.self.prepend(patch) if patch
    point.disable if Report.current
  end.enable
end
