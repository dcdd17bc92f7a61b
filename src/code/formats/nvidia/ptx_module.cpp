// The PTX reader: recognizes the text, and reads all that stands outside function bodies.
// It reads on through whatever ptxas would reject, with a warning at the line.
#include "formats/clean_text.h"
#include "formats/nvidia/formats.h"
#include "formats/nvidia/ptx_body.h"
#include "formats/nvidia/ptx_variables.h"
#include "formats/reading.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>

namespace kloupe::formats::nvidia {
namespace {

constexpr std::pair<int, int> newestVersion{9, 0};

bool isLinkage(std::string_view word) { return linkageNamed(word).has_value(); }

bool startsFunction(std::string_view word) { return word == ".entry" || word == ".func"; }

bool startsModuleItem(std::string_view word) {
  return isLinkage(word) || startsFunction(word) || startsVariable(word) || word == ".file" ||
         word == ".section" || word == ".alias";
}

/// The model has OpenCL's names for address spaces.
std::string pointeeSpace(std::string_view directive) {
  if (directive == ".shared")
    return "local";
  if (directive == ".const")
    return "constant";
  return directive == ".global" ? "global" : "";
}

void describeParameters(const std::vector<PtxVariable> &parameters, model::Function &function) {
  uint64_t end = 0;
  for (const PtxVariable &parameter : parameters) {
    model::Argument argument{std::string(parameter.name), std::string(parameter.type),
                             pointeeSpace(parameter.pointee), std::nullopt, parameter.bytes};
    if (function.kernel) {
      argument.offset = roundUp(end, parameter.alignment);
      end = *argument.offset + parameter.bytes;
    }
    function.arguments.push_back(std::move(argument));
  }
  if (function.kernel)
    function.resources.argumentBytes = end;
}

class ModuleParser {
public:
  ModuleParser(const Bytes &file, std::string_view text, PtxContext &declared, Contents &result)
      : bytes(file), context(declared), warnings(declared.warnings), lexer(text, &warnings),
        properties(result.properties), module(*result.module) {
    detail->text = file;
    module.detail = detail;
  }

  void parse() {
    try {
      parseItems();
    } catch (const Error &error) {
      detail->damage = error.what();
      throw;
    }
    detail->damage = warnings.firstDamage();
  }

private:
  void parseItems() {
    uint32_t firstLine = lexer.peek().line;
    while (!lexer.atEnd())
      parseItem();
    if (!sawVersion || module.arch.empty())
      warnings.at(firstLine, "there is no {}: this is only a fragment to ptxas",
                  sawVersion ? ".target" : ".version");
    detail->aliases.insert(aliases.begin(), aliases.end());
    for (auto [alias, target] : aliases)
      properties.push_back({"alias", fmt::format("{} is {}", alias, target)});
    for (auto &[origin, body] : detail->bodies)
      for (PtxStatement &statement : body.statements)
        for (std::string_view &callee : statement.callees)
          if (auto alias = aliases.find(callee); alias != aliases.end())
            callee = alias->second;
  }

  void parseItem() {
    if (startsVariable(lexer.peek().text))
      return parseVariables(PtxLinkage::Internal);
    if (isLinkage(lexer.peek().text) || startsFunction(lexer.peek().text))
      return parseLinked();
    Token token = lexer.take();
    if (token.text == ".version") {
      parseVersion();
    } else if (token.text == ".target") {
      parseTarget();
    } else if (token.text == ".address_size") {
      uint64_t bits = lexer.acceptInteger().value_or(0);
      detail->addressBits = bits;
      properties.push_back({"address size", std::to_string(bits)});
      if (bits != 64 && !context.nested)
        warnings.at(token.line, "ptxas 13 takes only .address_size 64");
    } else if (token.text == ".file") {
      context.lines.parseFile(lexer);
    } else if (token.text == ".section") {
      context.lines.parseSection(lexer);
    } else if (token.text == ".alias") {
      std::string_view alias = lexer.take().text;
      lexer.accept(',');
      aliases[alias] = lexer.take().text;
      lexer.accept(';');
    } else {
      if (token.text != ".pragma" && token.text != ".loc")
        warnings.damaged(token.line, "'{}' is not expected outside a function", token.text);
      skipToNextItem();
    }
  }

  void skipToNextItem() {
    while (!lexer.atEnd() && !startsModuleItem(lexer.peek().text) &&
           lexer.peek().text != ".version" && lexer.peek().text != ".target" &&
           !lexer.take().is(';')) {
    }
  }

  void parseVersion() {
    sawVersion = true;
    if (lexer.peek().kind != Token::Number)
      return warnings.at(lexer.peek().line, ".version needs a number");
    Token token = lexer.take();
    properties.push_back({"PTX version", std::string(token.text)});
    std::pair<int, int> &version = detail->version;
    const char *dot = std::from_chars(token.text.data(), token.end(), version.first).ptr;
    if (dot != token.end())
      std::from_chars(dot + 1, token.end(), version.second);
    if (version > newestVersion && !context.nested)
      warnings.at(token.line, "PTX {} is newer than the {}.{} of ptxas 13.0", token.text,
                  newestVersion.first, newestVersion.second);
  }

  void parseTarget() {
    do {
      if (lexer.peek().kind != Token::Name)
        return warnings.at(lexer.peek().line, ".target needs an architecture");
      std::string_view word = lexer.take().text;
      detail->doublesAsFloats |= word == "map_f64_to_f32";
      if (word.starts_with("sm_"))
        module.arch = word;
      else if (word.starts_with("compute_"))
        module.arch = fmt::format("sm_{}", word.substr(word.find('_') + 1));
      else
        properties.push_back({"target option", std::string(word)});
    } while (lexer.accept(','));
  }

  void parseVariables(PtxLinkage linkage) {
    for (InitializedVariable &declared : parseDeclaration(lexer, warnings)) {
      declared.variable.linkage = linkage;
      const auto [known, isNew] =
          detail->variables.emplace(declared.variable.name, declared.variable);
      if (!isNew && linkage != PtxLinkage::External)
        known->second = declared.variable;
      anySharedVariable |= declared.variable.space == PtxSpace::Shared;
      if (!declared.mentions.empty())
        context.callTables[declared.variable.name] = std::move(declared.mentions);
    }
  }

  void parseLinked() {
    const char *start = lexer.peek().text.data();
    PtxLinkage linkage = PtxLinkage::Internal;
    while (isLinkage(lexer.peek().text))
      linkage = *linkageNamed(lexer.take().text);
    if (startsFunction(lexer.peek().text))
      parseFunction(start, linkage);
    else if (startsVariable(lexer.peek().text))
      parseVariables(linkage);
  }

  std::vector<PtxVariable> parseParameters() {
    std::vector<PtxVariable> parameters;
    if (!lexer.accept('('))
      return parameters;
    while (!lexer.accept(')')) {
      Token token = lexer.peek();
      if (lexer.atEnd() || token.is('{') || token.is(';')) {
        warnings.damaged(token.line, "the list of parameters is not closed");
        break;
      }
      if (!startsVariable(token.text)) {
        if (!lexer.take().is(','))
          warnings.damaged(token.line, "'{}' is not expected among parameters", token.text);
      } else if (std::optional<PtxVariable> parameter = parseVariable(lexer)) {
        parameters.push_back(*parameter);
      }
    }
    return parameters;
  }

  void skipAttribute() {
    if (!lexer.accept(".attribute"))
      return;
    int64_t depth = 0;
    do {
      Token token = lexer.take();
      depth += int{token.is('(')} - int{token.is(')')};
    } while (depth > 0 && !lexer.atEnd());
  }

  /// Reads .maxntid and the like. A prototype of PTX 2 has no semicolon to end them.
  void parseTuning(std::string_view name, model::Function &function, PtxBody &body) {
    while (lexer.peek().kind == Token::Directive && !startsModuleItem(lexer.peek().text)) {
      Token directive = lexer.take();
      if (directive.text == ".pragma") {
        skipToNextItem();
        continue;
      }
      if (directive.text == ".noreturn") {
        context.noReturn.insert(name);
        if (function.kernel)
          warnings.at(directive.line, "ptxas takes .noreturn only on a .func");
      }
      std::vector<std::string> values;
      std::vector<uint64_t> &numbers = body.tuning[directive.text.substr(1)];
      uint64_t product = 1;
      while (std::optional<uint64_t> value = lexer.acceptInteger()) {
        values.push_back(std::to_string(*value));
        numbers.push_back(*value);
        product *= *value;
        lexer.accept(',');
      }
      if (directive.text == ".maxntid")
        function.resources.maxGroupSize = product;
      else if (directive.text == ".reqntid")
        function.resources.requiredGroupSize = product;
      function.properties.push_back(
          {std::string(directive.text.substr(1)), values.empty() ? "yes" : join(values, ", ")});
    }
  }

  void parseFunction(const char *start, PtxLinkage linkage) {
    model::Function function;
    Token keyword = lexer.take();
    function.kernel = keyword.text == ".entry";
    skipAttribute();
    PtxBody body;
    body.variables = parseParameters(); // the results
    body.results = body.variables.size();
    body.line = keyword.line;
    body.linkage = linkage;
    if (lexer.peek().kind != Token::Name)
      return warnings.damaged(keyword.line, "{} needs a name", keyword.text);
    std::string_view name = lexer.take().text;
    context.functions.insert(name);
    std::vector<PtxVariable> parameters = parseParameters();
    body.parameters = parameters.size();
    parseTuning(name, function, body);
    if (lexer.accept(';') || !lexer.peek().is('{'))
      return;

    if (!defined.insert(name).second)
      warnings.damaged(keyword.line, "function {} is defined again", name);
    body.variables.insert(body.variables.end(), parameters.begin(), parameters.end());
    bool closed = parseBody(lexer, context, module.functions.size(), body);
    function.name = name;
    function.code = bytes.slice(start - bytes.text().data(), lexer.takenEnd() - start, "function");
    describeParameters(parameters, function);
    describeMemory(body, function);
    detail->bodies.emplace(function.code.origin(), std::move(body));
    module.functions.push_back(std::move(function));
    if (!closed)
      fail("line {}: the text ends inside the body of {}", keyword.line, name);
  }

  /// Counts the shared and local variables that the function declares or itself names.
  void describeMemory(const PtxBody &body, model::Function &function) const {
    auto count = [&](const PtxVariable &variable) {
      if (variable.space != PtxSpace::Shared && variable.space != PtxSpace::Local)
        return;
      auto &total = variable.space == PtxSpace::Shared ? function.resources.ldsBytes
                                                       : function.resources.scratchBytes;
      total = roundUp(total.value_or(0), variable.bytes ? variable.alignment : 1) + variable.bytes;
    };
    std::ranges::for_each(body.variables, count);
    if (!anySharedVariable)
      return;
    std::unordered_set<std::string_view> seen;
    for (const PtxStatement &statement : body.statements)
      for (PtxLexer operands(statement.operands); !operands.atEnd();)
        if (auto found = detail->variables.find(operands.take().text);
            found != detail->variables.end() && seen.insert(found->first).second)
          count(found->second);
  }

  const Bytes &bytes;
  PtxContext &context;
  PtxWarnings &warnings;
  PtxLexer lexer;
  model::Properties &properties;
  model::Module &module;

  std::shared_ptr<PtxDetail> detail = std::make_shared<PtxDetail>();
  std::map<std::string_view, std::string_view> aliases;
  std::unordered_set<std::string_view> defined;
  bool sawVersion = false;
  bool anySharedVariable = false;
};

/// Warns of what ptxas rejects in the way that `contents` were saved.
void warnOfEncoding(std::string_view contents, PtxWarnings &warnings) {
  if (plainText(contents).size() != contents.size())
    warnings.at(1, "ptxas rejects the byte-order mark");
  if (size_t at = contents.find(noBreakSpace); at != std::string_view::npos)
    warnings.at(splitLines(contents.substr(0, at + 1)).size(),
                "ptxas rejects no-break spaces; they are taken for spaces");
}

std::string_view beforeNulByte(std::string_view text, PtxWarnings &warnings) {
  std::string_view kept = beforeNul(text);
  if (kept.size() != text.size())
    warnings.at(std::ranges::count(kept, '\n') + 1,
                "ptxas rejects the NUL byte here; the text is taken to end at it");
  return kept;
}

void read(const Bytes &file, const ReadOptions &options, Contents &contents) {
  PtxContext context(options.diagnostics, file.size());
  context.nested = options.nested;
  warnOfEncoding(file.text(), context.warnings);
  Bytes bytes = cleanText(file);
  std::string_view text = beforeNulByte(bytes.text(), context.warnings);
  contents.module = {.format = "ptx", .isa = model::Isa::Ptx, .bytes = file};
  attempt(options.diagnostics, [&] { ModuleParser(bytes, text, context, contents).parse(); });
  context.warnings.finish();
  if (options.lines)
    context.lines.apply(*contents.module);
}

/// Other assembly languages share .file, .section, .global, .extern and .weak, so those decide
/// nothing, and neither does a .version without a number.
std::optional<std::string> probe(const Bytes &bytes) {
  constexpr int tokensToTry = 4096;
  Bytes head = cleanHead(bytes, 1 << 20);
  std::string_view text = head.text();
  PtxLexer lexer(text);
  if (lexer.peek().kind != Token::Directive)
    return std::nullopt;
  for (int tried = 0; tried < tokensToTry && !lexer.atEnd(); ++tried) {
    std::string_view word = lexer.take().text;
    const Token &next = lexer.peek();
    if (word == ".version" && next.kind == Token::Number)
      return fmt::format("it has .version {}", next.text);
    if (word == ".target" && (next.text.starts_with("sm_") || next.text.starts_with("compute_")) &&
        text.find(".elftype") == std::string_view::npos) // a listing from nvdisasm
      return fmt::format("it has .target {}", next.text);
    if (startsFunction(word) && (next.kind == Token::Name || next.is('(')))
      return fmt::format("it declares a function with {}", word);
  }
  return std::nullopt;
}

} // namespace

const Format ptxFormat{"ptx", "NVIDIA PTX", probe, read, nullptr, ".ptx"};

} // namespace kloupe::formats::nvidia
