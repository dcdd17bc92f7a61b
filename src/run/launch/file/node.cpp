#include "launch/file/node.h"

#include "launch/file/typed_text.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

#include <strings.h>

#include <charconv>
#include <cmath>
#include <set>

namespace kloupe::launch {

using nlohmann::json;

struct Node::Document {
  json root;
  std::string folder;
};

namespace {

/// Goes over the text before the library builds anything from it. The library keeps the last of two
/// equal keys, which would hide a mistake, and counts only LF as a line end.
class SyntaxCheck final : public json::json_sax_t {
public:
  explicit SyntaxCheck(std::string_view document) : text(document) {}

  bool null() override { return next(); }
  bool boolean(bool /*value*/) override { return next(); }
  bool number_integer(number_integer_t /*value*/) override { return next(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return next(); }
  bool number_float(number_float_t /*value*/, const string_t & /*text*/) override { return next(); }
  bool string(string_t & /*value*/) override { return next(); }
  bool binary(binary_t & /*value*/) override { return next(); }
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t &name) override {
    open.back().key = name;
    if (!open.back().keys.insert(name).second)
      fail("{}: \"{}\" is given twice in one object", place(), name);
    return true;
  }

  bool parse_error(size_t end, const std::string & /*token*/,
                   const json::exception &error) override {
    // "[json.exception.KIND] parse error at line 1, column 2: CAUSE", or only "[...] CAUSE".
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(cause.find("] parse error") == cause.npos ? "] " : ": ") + 2);
    const std::vector<std::string_view> lines = splitLines(text.substr(0, end));
    fail("not a launch file: line {}, column {}: {}", std::max<size_t>(lines.size(), 1),
         lines.empty() ? 1 : lines.back().size(), cause.substr(0, 300));
  }

private:
  struct Level {
    std::set<std::string> keys; ///< None in a list.
    std::string key;
    size_t index = 0;
  };

  bool next() {
    if (!open.empty())
      ++open.back().index;
    return true;
  }
  bool enter() {
    constexpr size_t deepest = 64;
    if (open.size() > deepest)
      fail("nested more than {} deep", deepest);
    open.emplace_back();
    return true;
  }
  bool leave() {
    open.pop_back();
    return next();
  }
  std::string place() const {
    std::string path;
    for (const Level &level : open)
      path += level.keys.empty() ? fmt::format("[{}]", level.index)
                                 : (path.empty() ? "" : ".") + level.key;
    return path;
  }

  std::string_view text;
  std::vector<Level> open;
};

std::string suggestion(std::string_view word, const std::vector<std::string> &candidates) {
  if (const auto nearest = nearestSpelling(word, candidates))
    return fmt::format("did you mean \"{}\"?", *nearest);
  return "expected one of " + join(candidates, ", ");
}

} // namespace

Node::Node(std::shared_ptr<const Document> owner, const json &json, std::string way,
           std::optional<size_t> position)
    : document(std::move(owner)), value(&json), path(std::move(way)), indexInList(position) {}

Node Node::parse(std::string_view text, std::string folder) {
  const std::string strict = strictJson(plainText(text));
  SyntaxCheck check(strict);
  json::sax_parse(strict, &check);
  json root = json::parse(strict);
  mendWindowsPaths(root, folder);
  auto document = std::make_shared<const Document>(Document{std::move(root), std::move(folder)});
  return {document, document->root, ""};
}

std::string Node::place() const {
  return indexInList ? fmt::format("{}[{}]", path, *indexInList) : path;
}

void Node::rejectWith(const std::string &message) const {
  throw Error(place().empty() ? message : place() + ": " + message);
}

void Node::expected(std::string_view what) const {
  if (value->is_structured())
    reject("expected {}, found {}", what, value->is_array() ? "a list" : "an object");
  reject("expected {}, found {}", what, value->dump().substr(0, 60));
}

bool Node::isNull() const { return value->is_null(); }
bool Node::isString() const { return value->is_string(); }
bool Node::isList() const { return value->is_array(); }
const std::string &Node::folder() const { return document->folder; }

void Node::allowKeys(const std::vector<std::string> &keys) const {
  if (!value->is_object())
    expected("an object");
  for (const auto &member : value->items())
    if (member.key() != "comment" && std::ranges::find(keys, member.key()) == keys.end())
      reject("unknown key \"{}\"; {}", member.key(), suggestion(member.key(), keys));
}

bool Node::has(const std::string &key) const { return find(key).has_value(); }

std::optional<Node> Node::find(const std::string &key) const {
  if (!value->is_object())
    expected("an object");
  const auto member = value->find(key);
  if (member == value->end() || member->is_null())
    return std::nullopt;
  return Node(document, *member, place().empty() ? key : place() + "." + key);
}

Node Node::require(const std::string &key) const {
  if (auto member = find(key))
    return *member;
  reject("\"{}\" is missing", key);
}

size_t Node::length() const {
  if (!value->is_array())
    expected("a list");
  return value->size();
}

Node Node::at(size_t index) const { return {document, value->at(index), place(), index}; }

std::vector<Node> Node::items() const {
  std::vector<Node> nodes;
  nodes.reserve(length());
  for (size_t index = 0; index < length(); ++index)
    nodes.push_back(at(index));
  return nodes;
}

std::string Node::text() const {
  if (!value->is_string())
    expected("a string");
  return value->get<std::string>();
}

std::vector<std::string> Node::texts() const {
  std::vector<std::string> strings;
  for (const Node &item : items())
    strings.push_back(item.text());
  return strings;
}

bool Node::boolean() const {
  if (!value->is_boolean())
    expected("true or false");
  return value->get<bool>();
}

uint64_t Node::count(uint64_t least) const {
  const auto bits = integerBits();
  if (!bits || number() < 0 || *bits < least)
    expected(fmt::format("a whole number, at least {}", least));
  return *bits;
}

std::optional<uint64_t> Node::integerBits() const {
  if (value->is_number_integer())
    return value->get<uint64_t>();
  if (value->is_number_float()) { // 1e6 and 2.0
    const auto real = value->get<double>();
    if (real == std::trunc(real) && std::fabs(real) <= 0x1p53)
      return static_cast<int64_t>(real);
  } else if (value->is_string() && text().starts_with("0x")) {
    const std::string digits = text().substr(2);
    uint64_t bits = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16);
    if (error == std::errc() && end == digits.data() + digits.size())
      return bits;
  }
  return std::nullopt;
}

double Node::number() const {
  if (value->is_number())
    return value->get<double>();
  if (const auto bits = integerBits())
    return static_cast<double>(*bits);
  if (*value == "nan")
    return NAN;
  if (*value == "inf")
    return INFINITY;
  if (*value == "-inf")
    return -INFINITY;
  expected("a number");
}

void Node::store(Scalar scalar, uint8_t *bytes) const {
  if (isFloating(scalar)) {
    storeNumber(scalar, number(), bytes);
    if (std::isfinite(number()) && !std::isfinite(loadNumber(scalar, bytes)))
      reject("{} does not fit in {}", value->dump(), nameOf(scalar));
    return;
  }
  const auto bits = integerBits();
  if (!bits)
    expected(fmt::format("a whole number that fits in {}", nameOf(scalar)));
  // Either signedness will do, as in C: -1 is a common way to write a mask.
  const double span = std::ldexp(1.0, static_cast<int>(8 * sizeOf(scalar)));
  if (sizeOf(scalar) < sizeof(uint64_t) && (number() >= span || number() < -span / 2))
    reject("{} does not fit in {}", value->dump(), nameOf(scalar));
  std::memcpy(bytes, &*bits, sizeOf(scalar));
}

ElementType Node::elementType() const {
  if (const auto type = parseElementType(text()))
    return *type;
  reject("unknown type \"{}\"; expected char, uchar, short, ushort, int, uint, long, ulong, half, "
         "float, double, or a vector such as float4",
         text());
}

size_t Node::indexAmong(const std::vector<std::string> &names) const {
  for (size_t index = 0; index < names.size(); ++index)
    if (::strcasecmp(names[index].c_str(), text().c_str()) == 0)
      return index;
  reject("unknown value \"{}\"; {}", text(), suggestion(text(), names));
}

} // namespace kloupe::launch
