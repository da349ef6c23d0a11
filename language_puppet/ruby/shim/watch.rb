# frozen_string_literal: true

module Shim
  # Notices what Ruby code changes in place among the values that it was given.
  class Watch
    def initialize
      @roots = []
      @starts = [] # where each root's parts begin
      @parts = []
      @copies = [] # for a hash, of its keys and values in turn, since their order counts
      @hashes = []
    end

    def add(value)
      @roots << value
      @starts << @parts.size
      note(value) unless value.frozen? && value.is_a?(Hash)
      value
    end

    # Each is a value's number, the number of its part, and what that part is now.
    def changes
      now = @hashes.empty? ? @parts : @hashes.each_with_object(@parts.dup) { |place, all| all[place] = all[place].flatten }
      return [] if now.eql?(@copies)

      found = now.each_index.reject { |place| now[place].eql?(@copies[place]) }.map do |place|
        number = @starts.rindex { |start| start <= place }
        [number, place - @starts[number], Wire.encode(@parts[place])]
      end
      @roots.tap { initialize }.each { |root| add(root) }
      found
    end

    protected

    attr_reader :parts

    private

    def note(value)
      case value
      when String
        @parts << value
        @copies << "#{value}"
      when Array
        @parts << value
        @copies << [*value]
        value.each { |item| note(item) }
      when Hash
        return skip(value) if value.frozen?

        @hashes << @parts.size
        @parts << value
        @copies << value.flatten
        value.each_value { |item| note(item) }
      end
    end

    # The facts are frozen, but their parts still have numbers.
    def skip(value)
      blanks = Shim.compile[:frozen_parts] ||= Array.new(Watch.new.tap { |watch| watch.add(value.dup) }.parts.size)
      @parts.concat(blanks)
      @copies.concat(blanks)
    end
  end
end
