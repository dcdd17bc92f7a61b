#include "formats/amd/metadata_tree.h"

#include "formats/reading.h"

#include <llvm/BinaryFormat/MsgPackReader.h>
#include <llvm/BinaryFormat/MsgPackWriter.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

namespace kloupe::formats::amd {
namespace {

constexpr unsigned deepest = 32;
/// Metadata has lists of a few numbers. Each takes one byte, and a whole node here.
constexpr size_t mostNumbers = 256;

/// The length of the MessagePack integer that starts with this byte.
unsigned integerSize(uint8_t first) {
  return first >= 0xcc && first <= 0xd3 ? 1 + (1U << (first & 3)) : 1;
}

class MessagePackParser {
public:
  explicit MessagePackParser(const Bytes &input) : bytes(input), reader(input.text()) {}

  MetadataNode parse(unsigned depth) {
    using llvm::msgpack::Type;
    if (depth > deepest)
      bad(fmt::format("it is nested more than {} deep", deepest));
    llvm::msgpack::Object object = next();
    MetadataNode node;
    if (object.Kind == Type::UInt)
      node.number = object.UInt;
    else if (object.Kind == Type::Int && object.Int >= 0)
      node.number = object.Int;
    else if (object.Kind == Type::String)
      node.text = object.Raw;
    else if (object.Kind == Type::Array || object.Kind == Type::Map)
      parseChildren(object, depth + 1, node);
    return node;
  }

private:
  void parseChildren(const llvm::msgpack::Object &parent, unsigned depth, MetadataNode &node) {
    size_t numbers = 0;
    for (size_t index = 0; index < parent.Length; ++index) {
      const MetadataNode &child = node.children.emplace_back(
          parent.Kind == llvm::msgpack::Type::Map ? entry(depth) : parse(depth));
      if (child.number && child.key.empty() && ++numbers > mostNumbers)
        bad(fmt::format("a list has more than {} numbers", mostNumbers));
    }
  }

  MetadataNode entry(unsigned depth) {
    llvm::msgpack::Object key = next();
    if (key.Kind == llvm::msgpack::Type::Map || key.Kind == llvm::msgpack::Type::Array)
      bad("a key is no plain value");
    MetadataNode node = parse(depth);
    if (key.Kind == llvm::msgpack::Type::UInt)
      node.key = std::to_string(key.UInt);
    if (key.Kind != llvm::msgpack::Type::String)
      return node;
    node.key = key.Raw;
    if (node.number)
      node.place =
          bytes.slice(key.Raw.end() - bytes.text().data(), integerSize(*key.Raw.end()), "a number");
    return node;
  }

  llvm::msgpack::Object next() {
    llvm::msgpack::Object object;
    llvm::Expected<bool> more = reader.read(object);
    if (!more)
      bad(llvm::toString(more.takeError()));
    if (!*more)
      bad("it ends early");
    return object;
  }

  [[noreturn]] void bad(std::string_view why) const {
    fail("at offset {:#x}: expected MessagePack metadata, but {}", bytes.origin(), why);
  }

  const Bytes &bytes;
  llvm::msgpack::Reader reader;
};

/// `text` is the copy of `bytes` that is being parsed.
MetadataNode convertYaml(const Bytes &bytes, const std::string &text, llvm::yaml::Node *source,
                         unsigned depth) {
  if (depth > deepest)
    fail("at offset {:#x}: the YAML metadata is nested more than {} deep", bytes.origin(), deepest);
  MetadataNode node;
  if (auto *scalar = llvm::dyn_cast_or_null<llvm::yaml::ScalarNode>(source)) {
    llvm::SmallVector<char> storage;
    node.text = scalar->getValue(storage);
    llvm::StringRef raw = scalar->getRawValue().rtrim();
    if (uint64_t number = 0; !raw.getAsInteger(10, number)) {
      node.number = number;
      node.place = bytes.slice(raw.data() - text.data(), raw.size(), "a number");
    }
  } else if (auto *sequence = llvm::dyn_cast_or_null<llvm::yaml::SequenceNode>(source)) {
    for (llvm::yaml::Node &element : *sequence)
      node.children.push_back(convertYaml(bytes, text, &element, depth + 1));
  } else if (auto *map = llvm::dyn_cast_or_null<llvm::yaml::MappingNode>(source)) {
    for (llvm::yaml::KeyValueNode &pair : *map) {
      std::string key = convertYaml(bytes, text, pair.getKey(), depth + 1).text;
      node.children.push_back(convertYaml(bytes, text, pair.getValue(), depth + 1));
      node.children.back().key = std::move(key);
    }
  }
  return node;
}

} // namespace

const MetadataNode &MetadataNode::operator()(std::string_view name,
                                             std::string_view otherName) const {
  static const MetadataNode none;
  for (const MetadataNode &child : children)
    if (child.key == name || (child.key == otherName && !otherName.empty()))
      return child;
  return none;
}

MetadataNode parseMessagePack(const Bytes &bytes) { return MessagePackParser(bytes).parse(0); }

MetadataNode parseYaml(const Bytes &bytes) {
  // LLVM's scanner may look at the byte after its input.
  std::string terminated(beforeNul(bytes.text()));
  std::string complaint;
  llvm::SourceMgr sources;
  sources.setDiagHandler(
      [](const llvm::SMDiagnostic &diagnostic, void *text) {
        *static_cast<std::string *>(text) =
            fmt::format("line {}: {}", diagnostic.getLineNo(), diagnostic.getMessage().str());
      },
      &complaint);
  llvm::yaml::Stream stream(terminated, sources);
  MetadataNode root = convertYaml(bytes, terminated, stream.begin()->getRoot(), 0);
  if (stream.failed())
    fail("at offset {:#x}: expected YAML metadata ({})", bytes.origin(), complaint);
  return root;
}

std::string messagePackNumber(uint64_t value) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::msgpack::Writer(stream).write(value);
  return bytes;
}

} // namespace kloupe::formats::amd
