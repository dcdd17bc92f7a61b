// Recursive descent, with precedence climbing for the binary operators.
#include "debug/expression/syntax.h"

#include "debug/expression/macros.h"
#include "debug/expression/tokens.h"
#include "support/error.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

using Kind = Expression::Kind;

struct BinaryOperator {
  std::string_view mark;
  int precedence;
  Operator op;
};

// As in gdb, `@` binds between the shifts and the additions.
constexpr BinaryOperator binaryOperators[] = {
    {"||", 1, Operator::Or},           {"&&", 2, Operator::And},
    {"|", 3, Operator::BitOr},         {"^", 4, Operator::BitXor},
    {"&", 5, Operator::BitAnd},        {"==", 6, Operator::Equal},
    {"!=", 6, Operator::NotEqual},     {"<", 7, Operator::Less},
    {"<=", 7, Operator::LessEqual},    {">", 7, Operator::Greater},
    {">=", 7, Operator::GreaterEqual}, {"<<", 8, Operator::ShiftLeft},
    {">>", 8, Operator::ShiftRight},   {"@", 9, Operator::None},
    {"+", 10, Operator::Add},          {"-", 10, Operator::Subtract},
    {"*", 11, Operator::Multiply},     {"/", 11, Operator::Divide},
    {"%", 11, Operator::Remainder}};

const BinaryOperator *findBinary(std::string_view mark) {
  const auto *found = std::ranges::find(binaryOperators, mark, &BinaryOperator::mark);
  return found == std::end(binaryOperators) ? nullptr : found;
}

template <typename... Operands> Expression node(Kind kind, Operator op, Operands... operands) {
  Expression result{.kind = kind, .op = op};
  (result.operands.push_back(std::move(operands)), ...);
  return result;
}

bool isQualifier(std::string_view word) {
  return word == "const" || word == "volatile" || word == "restrict" || spaceNamed(word);
}

bool isTag(std::string_view word) { return word == "struct" || word == "union" || word == "enum"; }

class Parser {
public:
  Parser(std::string_view source, Context &names)
      : text(source), tokens(tokenize(source)), context(names), types(names.types()) {}

  Expression whole() {
    Expression result =
        startsType(0) ? Expression{.kind = Kind::TypeName, .type = &typeName()} : comma();
    if (peek().kind != Token::Kind::End)
      unexpected("an operator");
    return result;
  }

private:
  const Token &peek(size_t ahead = 0) const {
    return tokens[std::min(next + ahead, tokens.size() - 1)];
  }

  bool accept(std::string_view word) {
    bool found = peek().text == word;
    next += found;
    return found;
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    if (peek().kind == Token::Kind::End)
      fail("expected {} at the end of the expression", wanted);
    fail("expected {} at '{}'", wanted, std::string_view(peek().text.begin(), text.end()));
  }

  void expect(std::string_view mark) {
    if (!accept(mark))
      unexpected(fmt::format("'{}'", mark));
  }

  std::string identifier() {
    if (peek().kind != Token::Kind::Name)
      unexpected("a name");
    return std::string(tokens[next++].text);
  }

  bool startsType(size_t ahead) const {
    std::string_view word = peek(ahead).text;
    return isQualifier(word) || isTag(word) || word == "unsigned" || word == "signed" ||
           (types.named(word) && !context.lookUp(std::string(word)));
  }

  void qualifiers(Space &space) {
    for (; isQualifier(peek().text); ++next)
      space = spaceNamed(peek().text).value_or(space);
  }

  const Type &baseType() {
    bool isUnsigned = accept("unsigned");
    if (isUnsigned || accept("signed") || peek().text == "long" || peek().text == "short") {
      uint64_t size = accept("char") ? 1 : accept("short") ? 2 : accept("long") ? 8 : 4;
      accept("int");
      return types.number(isUnsigned ? Type::Kind::Unsigned : Type::Kind::Signed, size);
    }
    std::string name = identifier();
    if (isTag(name))
      name += " " + identifier();
    const Type *type = types.named(name);
    if (!type)
      fail("there is no type '{}' in this program", name);
    return *type;
  }

  const Type &arraySuffixes(const Type &element) {
    if (!accept("["))
      return element;
    if (peek().kind != Token::Kind::Number)
      unexpected("the length of the array");
    uint64_t count = literalValue(tokens[next++], types).bits();
    expect("]");
    return types.array(arraySuffixes(element), count);
  }

  const Type &typeName() {
    Space space = Space::Private;
    qualifiers(space);
    const Type *type = &baseType();
    for (qualifiers(space); accept("*"); qualifiers(space))
      type = &types.pointer(*type, std::exchange(space, Space::Private));
    if (peek().text == "(" && peek(1).text == "*" && peek(2).text == ")") {
      next += 3;
      return types.pointer(arraySuffixes(*type), space);
    }
    return arraySuffixes(*type);
  }

  Expression comma() {
    Expression left = assignment();
    while (accept(","))
      left = node(Kind::Comma, Operator::None, std::move(left), assignment());
    return left;
  }

  Expression assignment() {
    Expression left = choice();
    std::string_view mark = peek().text;
    if (peek().kind != Token::Kind::Punctuation || !mark.ends_with('='))
      return left;
    ++next;
    const BinaryOperator *compound = findBinary(mark.substr(0, mark.size() - 1));
    return node(Kind::Assign, compound ? compound->op : Operator::None, std::move(left),
                assignment());
  }

  Expression choice() {
    Expression condition = binary(1);
    if (!accept("?"))
      return condition;
    Expression chosen = comma();
    expect(":");
    return node(Kind::Choice, Operator::None, std::move(condition), std::move(chosen), choice());
  }

  Expression binary(int lowest) {
    Expression left = unary();
    for (const BinaryOperator *found = nullptr;
         (found = findBinary(peek().text)) && found->precedence >= lowest;) {
      ++next;
      left = node(found->mark == "@" ? Kind::Repeat : Kind::Binary, found->op, std::move(left),
                  binary(found->precedence + 1));
    }
    return left;
  }

  std::vector<Expression> argumentList() {
    std::vector<Expression> arguments;
    if (accept(")"))
      return arguments;
    do
      arguments.push_back(assignment());
    while (accept(","));
    expect(")");
    return arguments;
  }

  /// After its "(".
  Expression cast() {
    Expression result{.kind = Kind::Cast, .type = &typeName()};
    expect(")");
    if (result.type->isVector() && !startsType(1) && accept("(")) {
      result.operands = argumentList();
      return postfix(std::move(result));
    }
    result.operands.push_back(unary());
    return result;
  }

  Expression sizeOf() {
    if (!startsType(1) || !accept("("))
      return node(Kind::SizeOf, Operator::None, unary());
    Expression type{.kind = Kind::TypeName, .type = &typeName()};
    expect(")");
    return node(Kind::SizeOf, Operator::None, std::move(type));
  }

  Expression one() const { return {.type = &types.intType(), .bits = 1}; }

  Expression unary() {
    if (peek().text == "++" || peek().text == "--") {
      Operator step = tokens[next++].text == "++" ? Operator::Add : Operator::Subtract;
      return node(Kind::Assign, step, unary(), one());
    }
    for (auto [mark, op] : {std::pair{"+", Operator::Add},
                            {"-", Operator::Subtract},
                            {"!", Operator::Not},
                            {"~", Operator::Complement}})
      if (accept(mark))
        return node(Kind::Unary, op, unary());
    if (accept("*"))
      return node(Kind::Dereference, Operator::None, unary());
    if (accept("&"))
      return node(Kind::AddressOf, Operator::None, unary());
    if (accept("sizeof"))
      return sizeOf();
    if (startsType(1) && accept("("))
      return cast();
    return postfix(primary());
  }

  Expression postfix(Expression left) {
    while (true) {
      if (accept("[")) {
        left = node(Kind::Index, Operator::None, std::move(left), comma());
        expect("]");
      } else if (accept(".") || accept("->")) {
        left = node(Kind::Member, Operator::None, std::move(left));
        left.name = identifier();
      } else if (peek().text == "++" || peek().text == "--") {
        Operator step = tokens[next++].text == "++" ? Operator::Add : Operator::Subtract;
        left = node(Kind::AssignAfter, step, std::move(left), one());
      } else {
        return left;
      }
    }
  }

  /// Also "ns::name", PTX's "%r5", and AMD's "s[4:5]".
  std::string name() {
    std::string result = peek(1).kind == Token::Kind::Name && accept("%") ? "%" : "";
    if (peek().kind != Token::Kind::Name)
      unexpected("a value");
    result += identifier();
    for (; peek().text == ":" && peek(1).text == ":"; result += "::" + identifier())
      next += 2;
    if (peek().text == "[" && peek(2).text == ":" && peek(4).text == "]")
      for (size_t end = next + 5; next < end; ++next)
        result += peek().text;
    return result;
  }

  Expression primary() {
    if (accept("(")) {
      Expression inner = comma();
      expect(")");
      return inner;
    }
    if (peek().kind == Token::Kind::Number || peek().kind == Token::Kind::Character) {
      Value value = literalValue(tokens[next++], types);
      return {.type = value.type, .bits = value.bits()};
    }
    Expression result{.kind = Kind::Name, .name = name()};
    if (accept("(")) {
      result.kind = Kind::Call;
      result.operands = argumentList();
    }
    return result;
  }

  std::string_view text;
  std::vector<Token> tokens;
  Context &context;
  Types &types;
  size_t next = 0;
};

} // namespace

std::vector<std::string> namesIn(const Expression &expression) {
  if (expression.kind == Kind::Name)
    return {expression.name};
  std::vector<std::string> names;
  for (const Expression &operand : expression.operands)
    std::ranges::move(namesIn(operand), std::back_inserter(names));
  return names;
}

Expression parseExpression(std::string_view text, Context &context) {
  return Parser(expandMacros(text, context), context).whole();
}

} // namespace kloupe::debug
