#include "render/json.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_ostream.h>

#include <cmath>

namespace kloupe::render {

struct Json::Stream {
  explicit Stream(Output &target) : output(target) {}

  /// Output can throw, so it is fed from here and never from inside LLVM.
  void drain() {
    output.write(std::string_view(pending.data(), pending.size()));
    pending.clear();
  }

  Output &output;
  llvm::SmallString<0> pending;
  llvm::raw_svector_ostream text{pending};
  llvm::json::OStream json{text};
};

void Json::write(Output &output, const std::function<void(Json &)> &content) {
  Stream stream(output);
  Json json(stream);
  content(json);
  stream.text << '\n';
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

void Json::beginField(std::string_view name) { stream.json.attributeBegin(name); }
void Json::endField() { stream.json.attributeEnd(); }

} // namespace kloupe::render
