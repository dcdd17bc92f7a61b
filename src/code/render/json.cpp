#include "render/json.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_ostream.h>

#include <cmath>

namespace kloupe::render {
namespace {

/// How many bytes at the start of `json` are one character that LLVM leaves as it is, but that a
/// terminal or an HTML parser would act on. They occur only inside strings.
size_t activeBytes(std::string_view json, bool inPage) {
  if (json[0] == '\xc2' && static_cast<unsigned char>(json[1]) < 0xa0)
    return 2;
  return json[0] == '\x7f' || (json[0] == '<' && inPage) ? 1 : 0;
}

} // namespace

struct Json::Stream {
  Stream(Output &target, bool page) : output(target), inPage(page) {}

  /// Output can throw, so it is fed from here and never from inside LLVM.
  void drain() {
    std::string_view rest(pending.data(), pending.size());
    bool mayNeedEscapes = rest.find('\xc2') != rest.npos || rest.find('\x7f') != rest.npos ||
                          (inPage && rest.find('<') != rest.npos);
    for (size_t at = 0; mayNeedEscapes && at < rest.size();) {
      size_t count = activeBytes(rest.substr(at), inPage);
      if (count == 0) {
        ++at;
        continue;
      }
      output.print("{}\\u{:04x}", rest.substr(0, at), static_cast<uint8_t>(rest[at + count - 1]));
      rest.remove_prefix(std::exchange(at, 0) + count);
    }
    output.write(rest);
    pending.clear();
  }

  Output &output;
  bool inPage;
  llvm::SmallString<0> pending;
  llvm::raw_svector_ostream text{pending};
  llvm::json::OStream json{text};
};

void Json::write(Output &output, const std::function<void(Json &)> &content) {
  Stream stream(output, false);
  Json json(stream);
  content(json);
  stream.text << '\n';
  stream.drain();
}

void Json::writeInPage(Output &output, const std::function<void(Json &)> &content) {
  Stream stream(output, true);
  Json json(stream);
  content(json);
  stream.drain();
}

void Json::document(Output &output, const std::function<void(Json &)> &fields) {
  write(output, [&](Json &json) {
    json.object([&] {
      json.field("schema", 1);
      fields(json);
    });
  });
}

void Json::value(std::string_view text) {
  if (llvm::json::isUTF8(text))
    stream.json.value(llvm::StringRef(text));
  else
    stream.json.value(llvm::json::fixUTF8(text));
}

void Json::value(bool truth) { stream.json.value(truth); }
void Json::value(int64_t number) { stream.json.value(number); }
void Json::value(uint64_t number) { stream.json.value(number); }
void Json::value(std::nullptr_t) { stream.json.value(nullptr); }

void Json::value(double number) {
  stream.json.rawValue(std::isfinite(number) ? fmt::format("{}", number) : "null");
}

void Json::object(const Body &fields) {
  stream.json.objectBegin();
  fields();
  stream.json.objectEnd();
  stream.drain();
}

void Json::array(const Body &elements) {
  stream.json.arrayBegin();
  elements();
  stream.json.arrayEnd();
}

void Json::object(std::string_view name, const Body &fields) {
  beginField(name);
  object(fields);
  endField();
}

void Json::array(std::string_view name, const Body &elements) {
  beginField(name);
  array(elements);
  endField();
}

void Json::beginField(std::string_view name) {
  if (llvm::json::isUTF8(name))
    stream.json.attributeBegin(name);
  else
    stream.json.attributeBegin(llvm::json::fixUTF8(name));
}

void Json::endField() { stream.json.attributeEnd(); }

} // namespace kloupe::render
