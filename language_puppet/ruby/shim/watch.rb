# frozen_string_literal: true

module Shim
  # Notices what Ruby code changes in place among the values that it was given.
  class Watch
    def initialize
      @roots = []
      @snapshots = []
    end

    def add(value)
      @roots << value
      @snapshots << snapshot(value, [])
      value
    end

    # Each is a value's number, the number of its part, and what that part is now.
    def changes
      found = []
      @snapshots.each_with_index do |parts, number|
        next if parts.all? { |part, copy| same?(part, copy) }

        parts.each_with_index { |(part, copy), place| found << [number, place, Wire.encode(part)] unless same?(part, copy) }
        @snapshots[number] = snapshot(@roots[number], [])
      end
      found
    end

    private

    def snapshot(value, parts)
      case value
      when String then parts << [value, String.new(value)]
      when Array
        parts << [value, [*value]]
        value.each { |item| snapshot(item, parts) }
      when Hash
        return skip(value, parts) if value.frozen?

        parts << [value, value.flatten]
        value.each_value { |item| snapshot(item, parts) }
      end
      parts
    end

    # The facts are frozen, but their parts still have numbers.
    def skip(value, parts)
      parts.empty? ? parts : parts.concat(Shim.compile[:frozen_parts] ||= [[nil, nil]] * snapshot(value.dup, []).size)
    end

    def same?(part, copy)
      part.is_a?(Hash) ? part.flatten.eql?(copy) : part.eql?(copy)
    end
  end
end
