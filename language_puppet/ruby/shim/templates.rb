# frozen_string_literal: true

module Puppet::Parser
  # The `self` of an ERB template.
  class TemplateWrapper
    # Apart from the rest of the shim, so that a template sees none of its local variables or constants.
    def self.compiled(*arguments)
      eval(arguments[0].sub(/\A(?:#.*\n)?/) { "proc do\n" } << "\nend", nil, arguments[1], 0)
    end

    def initialize(file)
      @__file__ = file
      @__scope__ = Scope.new('caller', self.class::ONLY_READS)
    end

    def file
      @__file__
    end

    def scope
      @__scope__
    end

    def has_variable?(name)
      scope.include?(name.to_s)
    end

    def classes
      scope.catalog.classes
    end

    def all_tags
      scope.catalog.tags
    end

    def tags
      raise NotImplementedError, "a template has no 'tags'; use 'all_tags'"
    end

    Shim::LEVELS.each { |level| define_method(level) { |text| Puppet.send(level, text) } }

    def to_s
      "template[#{@__file__ || 'inline'}]"
    end
    alias inspect to_s
  end
end

module Shim::Operations
  TEMPLATES = {}
  FIELDS = Hash.new { |fields, name| fields[name] = !name.include?(':') && :"@#{name}" }
  SCOPE_READ = /\bscope(?:\[|\.lookupvar|\.to_hash(?:\.(?:has_key\?|key\?|include\?|fetch)|\[[^\[\]]*\](?!\s*[-+*|&]*=[^=~])))/.freeze

  # An inline template goes by the digest of its text.
  def self.render(key, names, *values)
    file = key if key.start_with?('/')
    wrapper = (TEMPLATES[key] ||= template_class(Shim::SOURCES.fetch(key), file)).new(file)
    wrapper.scope.to_hash.each { |name, value| wrapper.instance_variable_set("@#{name.gsub(/\W/, '_')}", value) } unless names
    known = Shim.request.variables
    names&.each_with_index do |name, place|
      known[name] = [value = values[place]]
      wrapper.instance_variable_set(FIELDS[name], value) unless value.nil? || !FIELDS[name]
    end
    text = wrapper.__render__
    text.encoding == Encoding::BINARY && !text.ascii_only? ? text : text.dup.force_encoding('UTF-8')
  end

  # A method is far quicker than `instance_exec`, but what a template defines must go when it has run.
  def self.template_class(source, file)
    code = ERB.new(source, trim_mode: '-').src.dup.force_encoding('UTF-8')
    template = Puppet::Parser::TemplateWrapper.compiled(code, file || '(erb)')
    body = source.match?(/\b(?:def|alias|undef|return)\b|eval/) ? proc { instance_exec(&template) } : template
    Class.new(Puppet::Parser::TemplateWrapper) do
      const_set(:ONLY_READS, source.scan(/\bscope\b/).size == source.scan(SCOPE_READ).size && !source.include?('eval'))
      define_method(:__render__, &body)
    end
  end
end
