// A label belongs to its innermost braces, and an inner one hides an outer one even if it is
// defined after the branch. So branches are resolved only when the whole body has been read.
#include "formats/nvidia/ptx_body.h"

#include "formats/nvidia/ptx_opcodes.h"
#include "formats/nvidia/ptx_variables.h"
#include "support/error.h"

#include <algorithm>

namespace kloupe::formats::nvidia {
namespace {

using model::Flow;

constexpr uint32_t maxScopeDepth = 1000;

struct Label {
  enum Kind : uint8_t { Code, BranchTargets, CallTargets, Prototype };

  Kind kind = Code;
  std::string_view name;
  uint32_t line = 0;
  uint32_t scope = 0;
  uint32_t statement = 0; ///< The one that follows it.
  /// What a table lists. A count makes a range: N<2> stands for N0, N1.
  std::vector<std::pair<std::string_view, std::optional<uint64_t>>> members;
};

Flow flowOf(std::string_view opcode) {
  if (opcode == "bra" || opcode == "brx")
    return Flow::Branch;
  if (opcode == "call")
    return Flow::Call;
  if (opcode == "ret" || opcode == "exit")
    return Flow::Return;
  return opcode == "trap" ? Flow::Stop : Flow::Next;
}

/// The operands that are bare names: the target of a branch or call, then its table.
std::vector<std::string_view> bareNames(std::string_view operands) {
  std::vector<std::string_view> names;
  bool inList = false;
  for (PtxLexer lexer(operands); !lexer.atEnd();) {
    Token token = lexer.take();
    if (token.is('(') || token.is(')'))
      inList = token.is('(');
    else if (!inList && (token.kind == Token::Name || token.kind == Token::Number))
      names.push_back(token.text);
  }
  return names;
}

class BodyParser {
public:
  BodyParser(PtxLexer &source, PtxContext &module, size_t number, PtxBody &result)
      : lexer(source), context(module), warnings(module.warnings), function(number), body(result) {}

  bool parse() {
    do {
      if (lexer.atEnd())
        break;
      parseItem();
    } while (depth > 0);
    resolve();
    return depth == 0;
  }

private:
  uint32_t nextStatement() const { return body.statements.size(); }
  uint32_t indexOf(const PtxStatement &statement) const {
    return &statement - body.statements.data();
  }

  void parseItem() {
    Token token = lexer.peek();
    lastLine = token.line;
    if (token.kind == Token::Directive)
      return parseDirective();
    lexer.take();
    if (token.is('{')) {
      if (++depth > maxScopeDepth)
        fail("line {}: braces are nested more than {} deep", token.line, maxScopeDepth);
      body.scopeParents.push_back(scope);
      scope = body.scopeParents.size() - 1;
    } else if (token.is('}')) {
      --depth;
      scope = body.scopeParents[scope];
    } else if (token.is('@')) {
      PtxStatement statement;
      statement.guardNegated = lexer.accept('!');
      if (lexer.peek().kind == Token::Name)
        statement.guard = lexer.take().text;
      if (lexer.peek().kind != Token::Name)
        return warnings.damaged(token.line, "a predicate and an instruction must follow '@'");
      parseInstruction(lexer.take(), std::move(statement));
    } else if (token.kind != Token::Name) {
      warnings.damaged(token.line, "a statement cannot start with '{}'", token.text);
    } else if (lexer.accept(':')) {
      parseLabel(token);
    } else {
      parseInstruction(token, {});
    }
  }

  void parseDirective() {
    if (startsVariable(lexer.peek().text)) {
      for (InitializedVariable &declared : parseDeclaration(lexer, warnings)) {
        declared.variable.scope = scope;
        declared.variable.linkage = linkage;
        body.variables.push_back(declared.variable);
      }
      linkage = PtxLinkage::Internal;
      return;
    }
    Token token = lexer.take();
    if (token.text == ".loc")
      return context.lines.parseLocation(lexer, function, nextStatement());
    if (token.text == ".file")
      return context.lines.parseFile(lexer);
    if (const std::optional<PtxLinkage> named = linkageNamed(token.text)) {
      linkage = *named;
      return;
    }
    if (token.text != ".pragma")
      warnings.damaged(token.line, "{} does not belong in a function's body", token.text);
    skipOperands();
    lexer.accept(';');
  }

  void parseLabel(const Token &name) {
    Label label{Label::Code, name.text, name.line, scope, nextStatement(), {}};
    if (name.text.find('.') != std::string_view::npos)
      warnings.at(name.line, "ptxas rejects the dot in label {}", name.text);
    if (lexer.accept(".branchtargets"))
      label.kind = Label::BranchTargets;
    else if (lexer.accept(".calltargets"))
      label.kind = Label::CallTargets;
    else if (lexer.accept(".callprototype"))
      label.kind = Label::Prototype;

    while (label.kind != Label::Code && !lexer.atEnd() && !lexer.peek().is('}') &&
           !lexer.accept(';')) {
      Token member = lexer.take();
      if (member.kind == Token::Name || member.text == ".noreturn")
        label.members.emplace_back(member.text,
                                   lexer.accept('<') ? lexer.acceptInteger() : std::nullopt);
    }
    if (label.kind == Label::Code)
      body.labels.emplace_back(name.text, label.statement);
    auto [entry, isNew] = labels.emplace(std::pair(name.text, scope), std::move(label));
    if (!isNew)
      warnings.damaged(name.line, "label {} is already defined on line {}; that one is used",
                       name.text, entry->second.line);
  }

  /// Stops at the semicolon, or where a missing one would be.
  void skipOperands() {
    bool afterValue = false;
    for (uint64_t braces = 0; !lexer.atEnd() && !lexer.peek().is(';');) {
      const Token &token = lexer.peek();
      bool isWord = token.kind == Token::Name || token.kind == Token::Directive;
      if (braces == 0 &&
          (token.is('}') || token.is('@') || (afterValue && isWord && token.line != lastLine)))
        return;
      braces += token.is('{');
      braces -= token.is('}');
      afterValue = token.kind != Token::Mark || token.is(']') || token.is(')') || token.is('}');
      lastLine = lexer.take().line;
    }
  }

  std::string_view takenSince(const char *start) const {
    return {start, static_cast<size_t>(std::max(lexer.takenEnd(), start) - start)};
  }

  void parseInstruction(const Token &opcode, PtxStatement statement) {
    statement.line = opcode.line;
    statement.scope = scope;
    while (lexer.peek().kind == Token::Directive && lexer.peek().text != ".loc") // bra .uni
      lexer.take();
    statement.opcode = takenSince(opcode.text.data());
    const char *operands = lexer.peek().text.data();
    skipOperands();
    statement.operands = takenSince(operands);
    if (!lexer.accept(';'))
      warnings.damaged(opcode.line, "the instruction does not end with ';'");

    std::string_view name = stem(opcode.text);
    statement.flow = flowOf(name);
    if (!findPtxOpcode(name) && context.reported.insert(name).second)
      warnings.at(opcode.line, "unknown instruction {}; it is taken not to branch", name);
    body.statements.push_back(std::move(statement));
  }

  const Label *findLabel(std::string_view name, const PtxStatement &user, uint32_t from) {
    for (uint32_t at = from; at != ptxParameterScope; at = body.scopeParents[at])
      if (auto found = labels.find({name, at}); found != labels.end())
        return &found->second;
    auto elsewhere = labels.lower_bound({name, 0});
    if (elsewhere == labels.end() || elsewhere->first.first != name)
      return nullptr;
    warnings.at(user.line, "label {} is inside other braces, on line {}, where ptxas cannot see it",
                name, elsewhere->second.line);
    return &elsewhere->second;
  }

  void spendTableEntries(const PtxStatement &user, uint64_t count) {
    if (count > context.tableEntriesLeft)
      fail("line {}: the module's branch and call tables have too many entries", user.line);
    context.tableEntriesLeft -= count;
  }

  bool addTarget(PtxStatement &branch, std::string_view name, uint32_t from) {
    const Label *label = findLabel(name, branch, from);
    if (!label || label->kind != Label::Code) {
      warnings.damaged(branch.line, "there is no label {} to branch to", name);
      return false;
    }
    branch.targets.push_back(label->statement);
    branchedTo.push_back(label);
    return true;
  }

  void addTableTargets(PtxStatement &branch, std::string_view name) {
    const Label *table = findLabel(name, branch, branch.scope);
    if (!table || table->kind != Label::BranchTargets)
      return warnings.damaged(branch.line, "there is no .branchtargets table {}", name);
    if (table->name.data() > branch.opcode.data())
      warnings.at(branch.line, "ptxas needs table {} before its use, not on line {}", name,
                  table->line);
    auto [first, isFirst] = firstUsers.emplace(table, &branch);
    if (!isFirst) {
      branch.targets = first->second->targets;
      const std::vector<uint32_t> &entries = body.branchTables[indexOf(*first->second)];
      spendTableEntries(branch, entries.size());
      body.branchTables[indexOf(branch)] = entries;
      return;
    }
    for (const auto &[member, count] : table->members) {
      for (uint64_t index = 0; index < count.value_or(1); ++index) {
        spendTableEntries(branch, 1);
        std::string target = count ? fmt::format("{}{}", member, index) : std::string(member);
        if (!addTarget(branch, target, table->scope))
          break;
      }
    }
    body.branchTables[indexOf(branch)] = branch.targets;
    std::unordered_set<uint32_t> seen;
    std::erase_if(branch.targets, [&](uint32_t target) { return !seen.insert(target).second; });
  }

  void resolveBranch(PtxStatement &branch) {
    std::vector<std::string_view> names = bareNames(branch.operands);
    bool indexed = branch.opcode.starts_with("brx");
    if (names.size() < (indexed ? 2 : 1))
      return warnings.damaged(branch.line, "the branch has no target");
    if (names.size() == 1) {
      addTarget(branch, names[0], branch.scope);
      return;
    }
    if (!indexed)
      warnings.at(branch.line, "ptxas no longer takes bra through a register; use brx.idx");
    addTableTargets(branch, names.back());
  }

  void resolveIndirectCall(PtxStatement &call, std::string_view name) {
    if (const Label *table = findLabel(name, call, call.scope)) {
      for (const auto &member : table->members) {
        spendTableEntries(call, 1);
        if (table->kind == Label::CallTargets)
          call.callees.push_back(member.first);
        else if (member.first == ".noreturn")
          call.flow = Flow::Stop;
      }
    } else if (auto array = context.callTables.find(name); array != context.callTables.end()) {
      for (std::string_view member : array->second) {
        spendTableEntries(call, 1);
        if (context.functions.contains(member))
          call.callees.push_back(member);
      }
    } else {
      warnings.damaged(call.line, "there is no call table or prototype {}", name);
    }
  }

  void resolveCall(PtxStatement &call) {
    std::vector<std::string_view> names = bareNames(call.operands);
    if (names.empty())
      return warnings.damaged(call.line, "the call has no target");
    if (names.size() > 1)
      return resolveIndirectCall(call, names.back());
    call.callees = names;
    if (context.noReturn.contains(names[0]))
      call.flow = Flow::Stop;
    // OptiX replaces the calls of its own functions before ptxas sees them.
    if (!context.functions.contains(names[0]) && !names[0].starts_with("_optix_") &&
        !names[0].starts_with("_rt_") && context.reported.insert(names[0]).second)
      warnings.at(call.line, "function {} is not declared before this call", names[0]);
  }

  /// Control that reaches the closing brace returns. That needs an instruction of its own only
  /// where it would otherwise be an edge to nothing.
  bool needsFinalReturn() const {
    if (body.statements.empty())
      return true;
    const PtxStatement &last = body.statements.back();
    if (!last.guard.empty() && last.flow != Flow::Next && last.flow != Flow::Call)
      return true;
    return std::ranges::any_of(
        branchedTo, [&](const Label *label) { return label->statement == nextStatement(); });
  }

  void resolve() {
    for (PtxStatement &statement : body.statements) {
      if (statement.flow == Flow::Branch)
        resolveBranch(statement);
      else if (statement.flow == Flow::Call)
        resolveCall(statement);
    }
    if (needsFinalReturn())
      body.statements.push_back({.line = lastLine, .flow = Flow::Return, .opcode = "ret"});
    for (const Label *label : branchedTo)
      if (body.statements[label->statement].label.empty())
        body.statements[label->statement].label = label->name;
  }

  PtxLexer &lexer;
  PtxContext &context;
  PtxWarnings &warnings;
  size_t function;
  PtxBody &body;

  uint32_t scope = ptxParameterScope;
  PtxLinkage linkage = PtxLinkage::Internal; ///< Of the next declaration.
  uint32_t depth = 0;
  uint32_t lastLine = 0;
  std::map<std::pair<std::string_view, uint32_t>, Label> labels; ///< By name and scope.
  std::vector<const Label *> branchedTo;
  std::map<const Label *, const PtxStatement *> firstUsers; ///< Of each branch table.
};

} // namespace

bool parseBody(PtxLexer &lexer, PtxContext &context, size_t function, PtxBody &body) {
  return BodyParser(lexer, context, function, body).parse();
}

} // namespace kloupe::formats::nvidia
