# frozen_string_literal: true

# The Ruby end of the pipe. A request is [operation, path, source, is_new_compile, watched, block, arguments]. Its
# reply, and each question on the way, is [kind, changes, ...]. Between requests, ["fixed", facts] starts a compile.

require 'json'
%w[library wire watch puppet pops scope functions templates types].each { |name| require_relative name }

module Shim
  # A part of Puppet's Ruby API that is not here. It is no StandardError, so that modules do not rescue it by chance.
  class Unsupported < Exception; end

  # A failure or a jump in Puppet code, on its way through Ruby.
  module Passing
    attr_accessor :number, :is_exact
  end

  class Jump < Exception; end

  # `rescue` asks this. A passing error has the narrowest class that we are sure of, and Puppet's may be narrower.
  def StandardError.===(error)
    return super unless Passing === error && !error.is_exact && self < error.class
    return false if self <= StopIteration # `loop` asks for it, and only `break` raises it

    Shim.unsupported("telling whether Puppet's error is a #{self} (ours says: #{error.message.lines.first&.chomp})")
  end

  Request = Struct.new(:watch, :block, :blocks, :variables)
  INPUT = $stdin.dup.binmode
  OUTPUT = $stdout.dup.binmode
  OUTPUT.sync = true
  GENERATOR = JSON::State.new(allow_nan: true, max_nesting: false)
  SOURCES = {}
  REQUESTS = []
  RUNS_CODE = %w[call call_older yield].freeze
  READS_VARIABLES = %w[variable variables].freeze

  class << self
    # What lasts for one compile and no longer.
    attr_reader :compile

    def unsupported(feature)
      raise Unsupported, "#{feature} is not supported"
    end

    def request
      REQUESTS.last
    end

    def ask(service, *arguments, &block)
      ask_in('caller', service, arguments, &block)
    end

    # It has no keywords: Ruby 2.7 would take a last argument that is an empty hash for those.
    def ask_in(where, service, arguments, &block)
      given = block && (block.equal?(request.block) ? 'given' : describe_block(block))
      runs_code = RUNS_CODE.include?(service)
      request.variables.clear if runs_code || service == 'set_variable'
      changes = runs_code || READS_VARIABLES.include?(service) ? request.watch.changes : []
      say('ask', changes, service, where, given, Wire.encode(arguments))
      await
    end

    def serve
      @compile = {}
      loop do
        message = listen
        message[0] == 'fixed' ? @compile = { facts: Wire.deep_freeze(decoded(message[1])) } : handle(*message)
      end
    end

    private

    def describe_block(block)
      request.blocks << block
      kinds = block.parameters.map(&:first)
      [request.blocks.size - 1, kinds.count { |kind| %i[req opt].include?(kind) }, kinds.include?(:rest) ? nil : kinds.size]
    end

    def say(*message)
      OUTPUT.write(GENERATOR.generate(message) << "\n")
    end

    def listen
      line = INPUT.gets or exit!(0)
      @has_tags = line.include?('\\u0000')
      is_fixed = !@has_tags && line.start_with?('["fixed')
      JSON.parse(line.force_encoding('UTF-8'), allow_nan: true, max_nesting: false, freeze: is_fixed)
    end

    def decoded(data)
      @has_tags ? Wire.decode(data) : data
    end

    def await
      loop do
        kind, *parts = listen
        case kind
        when 'answer', 'fixed' then return decoded(parts[0])
        when 'watch' then return request.watch.add(decoded(parts[0]))
        when 'raise' then raise passing(*parts)
        when 'block' then conclude { request.blocks[parts[0]].call(*decoded(parts[1])) }
        else handle(kind, *parts)
        end
      end
    end

    def passing(kind, message, number = nil)
      return Unsupported.new(message) if kind == 'unsupported'

      error = (kind == 'as raised' ? @latest_failure.dup : Object.const_get(kind).new(message)).extend(Passing)
      error.is_exact = kind == 'as raised'
      error.number = number
      error
    end

    def handle(operation, path, source, is_new_compile, watched, block, arguments)
      SOURCES[path] = source if source
      @compile = {} if is_new_compile
      REQUESTS << Request.new(watch = Watch.new, block && Lambda.of(*block), [], {})
      conclude do
        arguments = decoded(arguments)
        arguments.each { |argument| watch.add(argument) } if watched
        Operations.public_send(operation, path, *arguments)
      end
    ensure
      REQUESTS.pop
    end

    def conclude
      result = Wire.encode(yield)
      say('done', request.watch.changes, result)
    rescue Passing => e
      @latest_failure = e
      say('passed', request.watch.changes, e.number)
    rescue Exception => e
      @latest_failure = e
      text = e.is_a?(SystemExit) ? 'the Ruby code called exit' : e.message.dup.force_encoding('UTF-8').scrub[0, 2000]
      say(kind_of_failure(e), [], text, *place(e))
    end

    def kind_of_failure(error)
      return 'limit' if error.is_a?(SystemStackError)

      error.is_a?(Unsupported) || (error.is_a?(LoadError) && !error.message.include?('puppet_x')) ? 'unsupported' : 'evaluation'
    end

    def place(error)
      lines = error.is_a?(SyntaxError) ? [error.message] : error.backtrace || []
      found = lines.filter_map { |line| line.match(/\A(.+?):(\d+)/) }.find { |match| SOURCES.key?(match[1]) }
      found ? [found[1], found[2].to_i] : [nil, nil]
    end
  end
end

# What modules print must not reach the pipe.
$stdout.reopen($stderr)
$stdin.reopen(File::NULL)
trap('INT', 'IGNORE')
$LOAD_PATH.concat(Shim::MODULE_LIBRARIES)
Shim.serve
