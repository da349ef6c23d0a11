# frozen_string_literal: true

module Shim
  # Values to and from JSON. What JSON lacks travels as { "\0" => [tag, ...] }.
  module Wire
    TAG = "\0"
    FLAGS = { 'i' => Regexp::IGNORECASE, 'm' => Regexp::MULTILINE, 'x' => Regexp::EXTENDED }.freeze

    class << self
      def encode(value)
        case value
        when String then plain?(value) ? value : tagged('bytes', value.unpack1('H*'), value.encoding == Encoding::BINARY)
        when nil, true, false, Integer, Float then value
        when Array then value.map { |item| encode(item) }
        when Hash then encode_hash(value)
        when :undef then nil
        when Symbol then tagged('symbol', value.to_s)
        when Regexp then tagged('regexp', value.source, FLAGS.select { |_, bit| value.options.anybits?(bit) }.keys.join)
        else value.respond_to?(:to_wire) ? tagged(*encode(value.to_wire)) : tagged('foreign', value.class.name)
        end
      end

      def decode(data)
        return data.map! { |item| decode(item) } if data.is_a?(Array)
        return data unless data.is_a?(Hash)

        data.key?(TAG) ? rich(*decode(data[TAG])) : data.transform_values! { |item| decode(item) }
      end

      def facts
        Shim.compile[:facts] ||= deep_freeze(Shim.ask('facts'))
      end

      def deep_freeze(value)
        return value if value.frozen?

        value.each { |item| deep_freeze(item) } if value.is_a?(Array) || value.is_a?(Hash)
        value.freeze
      end

      private

      def plain?(text)
        text.encoding == Encoding::UTF_8 ? text.valid_encoding? : text.ascii_only? && text.encoding != Encoding::BINARY
      end

      def tagged(*parts)
        { TAG => parts }
      end

      def encode_hash(hash)
        return hash.transform_values { |item| encode(item) } if hash.all? { |key, _| key.is_a?(String) && key != TAG }

        tagged('hash', encode(hash.to_a))
      end

      def rich(tag, *parts)
        case tag
        when 'hash' then parts[0].to_h
        when 'facts' then facts
        when 'sensitive' then Puppet::Pops::Types::PSensitiveType::Sensitive.new(parts[0])
        when 'regexp' then Regexp.new(parts[0], parts[1].chars.sum { |flag| FLAGS[flag] })
        when 'bytes' then [parts[0]].pack('H*')
        when 'binary' then Puppet::Pops::Types::PBinaryType::Binary.new([parts[0]].pack('H*'))
        when 'reference' then Puppet::Resource.new(*parts)
        when 'symbol' then parts[0].to_sym
        when 'iterator' then parts[0].each
        when 'time' then Puppet::Pops::Time.const_get(parts[0]).new(*parts.drop(1))
        when 'context' then Puppet::Pops::Lookup::Context.new(*parts)
        when 'held' then Held.of(*parts)
        end
      end
    end
  end
end
