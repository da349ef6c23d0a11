# frozen_string_literal: true

# Pcore's classes, as far as modules use them. Questions about types are answered on the Python side.

module Puppet::Pops
  extend Shim::Partial

  module Types
    extend Shim::Partial

    module StringConverter
      def self.singleton
        self
      end

      def self.convert(value, format = :default)
        Shim.ask('call', 'new', [Shim.ask('parse_type', 'String'), value, format])
      end
    end

    class PAnyType < Shim::Held
      extend Shim::Partial

      def instance?(value)
        Shim.ask('instance', self, value)
      end

      def assignable?(other)
        Shim.ask('assignable', self, other)
      end

      def generalize
        Shim.ask('generalize', self)
      end
    end

    %w[Array Binary Boolean CatalogEntry Enum Float Hash Integer Optional Pattern Regexp Sensitive String Struct Tuple
       Type TypeAlias Undef Variant Object].each { |name| const_set("P#{name}Type", Class.new(PAnyType)) }
    PResourceType = Class.new(PCatalogEntryType)

    class PClassType < PCatalogEntryType
      def class_name
        title
      end
    end

    class PSensitiveType::Sensitive
      def initialize(value)
        @value = value
      end

      def unwrap
        @value
      end

      def ==(other)
        other.is_a?(self.class) && other.unwrap.eql?(@value)
      end
      alias eql? ==

      def hash
        @value.hash
      end

      def to_s
        'Sensitive [value redacted]'
      end

      def inspect
        "#<#{self}>"
      end

      def to_wire
        ['sensitive', @value]
      end
    end

    class PBinaryType::Binary
      attr_reader :binary_buffer

      class << self
        alias from_binary_string new
        alias from_string new

        def from_base64(text)
          new(text.unpack1('m'))
        end

        def from_base64_strict(text)
          new(text.unpack1('m0'))
        end
      end

      def initialize(bytes)
        @binary_buffer = bytes.b
      end

      def length
        @binary_buffer.length
      end

      def ==(other)
        other.is_a?(self.class) && other.binary_buffer == @binary_buffer
      end

      def to_s
        [@binary_buffer].pack('m0')
      end

      def to_wire
        ['binary', @binary_buffer.unpack1('H*')]
      end
    end

    # Each of these is its own only instance.
    module Service
      include Shim::Partial

      def singleton
        self
      end
      alias new singleton
    end

    module TypeParser
      extend Service

      def self.parse(text, _loader = nil)
        Shim.ask('parse_type', text)
      end
    end

    module TypeCalculator
      extend Service

      class << self
        def infer(value)
          Shim.ask('infer', value, 'reduced')
        end

        def infer_set(value)
          Shim.ask('infer', value, 'set').tap { |type| type.instance_variable_set(:@example, value) }
        end

        def instance?(type, value)
          type.instance?(value)
        end

        def assignable?(wide, narrow)
          wide.assignable?(narrow)
        end

        def generalize(type)
          type.generalize
        end
      end
    end

    module TypeMismatchDescriber
      extend Service

      def self.describe_mismatch(name, expected, actual)
        "#{name} #{Shim.ask('mismatch', expected, actual.instance_variable_get(:@example))}"
      end
    end

    module Iterable
      extend Shim::Partial

      def self.asserted_iterable(_caller, value, *)
        items = value.is_a?(Enumerable) ? value.to_a : Shim.ask('call', 'new', [TypeParser.parse('Array'), value])
        items.each.tap { |each| each.define_singleton_method(:hash_style?) { value.is_a?(Hash) } }
      end
    end
  end

  module Time
    extend Shim::Partial

    class TimeData
      include Comparable
      include Shim::Partial
      attr_reader :nsecs

      def initialize(nanoseconds, text = nil)
        @nsecs = nanoseconds
        @text = text
      end

      def <=>(other)
        other.is_a?(TimeData) ? @nsecs <=> other.nsecs : to_f <=> other
      end

      def to_i
        @nsecs / 1_000_000_000
      end

      def to_f
        @nsecs.fdiv(1_000_000_000)
      end

      def to_s
        @text ||= Shim.ask('call', 'sprintf', ['%s', self])
      end

      def encode_with(coder)
        coder['nsecs'] = @nsecs
      end

      def to_wire
        ['time', self.class.name.split('::').last, @nsecs]
      end
    end
    Timespan = Class.new(TimeData).extend(Shim::Partial)
    Timestamp = Class.new(TimeData).extend(Shim::Partial)
  end

  module PuppetStack
    extend Shim::Partial

    def self.top_of_stack
      Shim.ask('position') || []
    end

    def self.stacktrace
      [top_of_stack]
    end
  end

  module Serialization
    extend Shim::Partial

    module ToDataConverter
      def self.convert(value, options = {})
        data = Shim.ask('to_data', value)
        Shim.unsupported('converting rich data without rich_data in Ruby code') unless options[:rich_data] || data == value
        data
      end
    end
  end

  module Evaluator
    extend Shim::Partial

    module Runtime3ResourceSupport
      extend Shim::Partial
      Found = Struct.new(:name, :kind)

      def self.find_resource_type_or_class(_scope, name)
        Shim.ask('kind_of_type', name)&.then { |found| Found.new(*found) }
      end

      def self.find_resource_type(scope, name)
        find_resource_type_or_class(scope, name)&.then { |found| found unless found.kind == 'class' }
      end
    end
  end

  module Lookup
    extend Shim::Partial

    # What a Hiera backend is given. Its cache stays in Ruby, since it may hold any object.
    class Context < Shim::Held
      def initialize(number, cache_key, members)
        super(number, 'Puppet::LookupContext', members)
        @cache = Shim.compile[cache_key] ||= {}
      end

      def not_found
        Shim.ask('method', self, 'not_found', [])
      end

      def interpolate(value)
        Shim.ask('method', self, 'interpolate', [value])
      end

      def explain; end

      def cache(key, value)
        @cache[key] = value
      end

      def cache_all(entries)
        @cache.merge!(entries)
        nil
      end

      def cache_has_key(key)
        @cache.key?(key)
      end

      def cached_value(key)
        @cache[key]
      end

      def cached_entries(&block)
        block ? @cache.each_pair(&block) && nil : @cache.each_pair
      end

      def cached_file_data(path)
        files = Shim.compile[:file_data] ||= {}
        files.fetch(path) do
          text = Shim.ask('method', self, 'cached_file_data', [path.to_s])
          files[path] = block_given? ? yield(text) : text
        end
      end
    end
  end
end
