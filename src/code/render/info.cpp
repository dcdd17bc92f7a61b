#include "render/info.h"

#include "analysis/occupancy.h"
#include "formats/demangle.h"
#include "render/module_json.h"
#include "render/resources.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <set>

namespace kloupe::render {
namespace {

struct Form {
  std::string_view key, name;
  bool present;
};

std::array<Form, 4> listForms(const formats::Forms &forms) {
  return {{{"source", "source", forms.source},
           {"llvm_ir", "LLVM IR", forms.llvmIr},
           {"amd_il", "AMD IL", forms.amdIl},
           {"machine_code", "machine code", forms.machineCode}}};
}

std::string describeForms(const formats::Forms &forms) {
  std::vector<std::string> held, missing;
  for (const Form &form : listForms(forms))
    (form.present ? held : missing).emplace_back(form.name);
  std::string text = held.empty() ? "nothing" : join(held, ", ");
  return missing.empty() ? text : fmt::format("{} (no {})", text, join(missing, ", no "));
}

class TextWriter {
public:
  TextWriter(Output &target, unsigned depth)
      : output(target), indent(size_t{2} * depth, ' '), colour(target.colour()) {}

  void heading(const formats::Node &node, std::string_view arch) {
    std::string_view what = node.format ? node.format->description : node.formatName();
    if (node.part.searchOnly)
      what = "section";
    output.print("{}{}: {}{}{}, {}\n", indent,
                 styled(printable(node.part.name), Style::Bold, colour), printable(what),
                 arch.empty() ? "" : " for ", printable(arch), counted(node.part.size, "byte"));
  }

  void fact(std::string_view name, std::string_view value, std::string_view deeper = "") {
    output.print("{}  {}{} {}\n", indent, deeper, styled(printable(name) + ":", Style::Dim, colour),
                 value.empty() ? "none" : printable(value));
  }

  void facts(const model::Properties &properties, std::string_view deeper = "") {
    for (const model::Property &property : properties)
      fact(property.name, property.value, deeper);
  }

  void function(const model::Module &module, const model::Function &function) {
    output.print("{}  {} {}: {} of code\n", indent, function.kernel ? "kernel" : "function",
                 styled(printable(function.name), Style::Cyan, colour),
                 counted(function.code.size(), "byte"));
    if (std::string plain = formats::demangle(function.name); plain != function.name)
      fact("demangled", plain, "  ");
    if (std::string text = describeResources(function.resources, module.isa, Zeros::Shown);
        !text.empty())
      fact("resources", text, "  ");
    if (auto occupancy = analysis::occupancy(module.arch, function.resources))
      fact("occupancy", occupancy->describe(), "  ");
    facts(function.properties, "  ");
    arguments(function.arguments);
  }

private:
  void arguments(const std::vector<model::Argument> &all) {
    size_t index = 0;
    for (const model::Argument &argument : all) {
      if (argument.hidden)
        continue;
      std::vector<std::string> words{argument.space, argument.type, argument.name};
      std::erase(words, "");
      if (argument.size && argument.offset)
        words.push_back(
            fmt::format("({} at offset {})", counted(*argument.size, "byte"), *argument.offset));
      else if (argument.offset)
        words.push_back(fmt::format("(at offset {})", *argument.offset));
      else if (argument.size)
        words.push_back(fmt::format("({})", counted(*argument.size, "byte")));
      fact(fmt::format("argument {}", index++), join(words, " "), "  ");
    }
    if (index < all.size())
      fact("hidden arguments", fmt::format("{}", all.size() - index), "  ");
  }

  Output &output;
  std::string indent;
  bool colour;
};

/// "driver version" becomes "driver_version". Of several with one name, the first is written.
void writeProperties(Json &json, const model::Properties &properties) {
  json.object("properties", [&] {
    std::set<std::string> written;
    for (const model::Property &property : properties) {
      std::string key = validUtf8(property.name);
      for (char &letter : key)
        letter = letter == ' ' ? '_' : char(std::tolower(static_cast<unsigned char>(letter)));
      if (written.insert(key).second)
        json.field(key, property.value);
    }
  });
}

void writeFunction(Json &json, const model::Module &module, const model::Function &function) {
  writeFunctionFields(json, function);
  if (auto occupancy = analysis::occupancy(module.arch, function.resources))
    json.object("occupancy", [&] {
      json.field("waves", occupancy->waves);
      json.field("max_waves", occupancy->maxWaves);
      json.field("limit", occupancy->limit());
    });
  json.array("arguments", [&] {
    for (const model::Argument &argument : function.arguments)
      json.object([&] {
        json.field("name", argument.name);
        json.field("type", argument.type);
        if (!argument.space.empty())
          json.field("space", argument.space);
        json.field("offset", argument.offset);
        json.field("size", argument.size);
        json.field("hidden", argument.hidden);
      });
  });
  if (!function.properties.empty())
    writeProperties(json, function.properties);
}

const std::string &archOf(const formats::Node &node) {
  return node.contents.module ? node.contents.module->arch : node.part.arch;
}

} // namespace

void writeInfoText(Output &output, const formats::Node &node, bool brief) {
  TextWriter writer(output, node.depth);
  writer.heading(node, archOf(node));
  if (node.part.format.empty() && node.format && (node.depth == 0 || node.contents.module))
    writer.fact("recognized by", node.evidence);
  writer.facts(node.part.properties);
  writer.facts(node.contents.properties);
  if (node.contents.forms)
    writer.fact("holds", describeForms(*node.contents.forms));
  if (node.contents.module && !brief)
    for (const model::Function &function : node.contents.module->functions)
      writer.function(*node.contents.module, function);
}

void InfoJson::add(const formats::Node &node) {
  Entry entry{node.path,
              std::string(node.part.searchOnly ? "section" : node.formatName()),
              archOf(node),
              node.evidence,
              node.depth,
              node.part.size,
              node.part.properties,
              node.contents.forms};
  entry.properties.insert(entry.properties.end(), node.contents.properties.begin(),
                          node.contents.properties.end());
  if (const std::optional<model::Module> &module = node.contents.module)
    json.object([&] {
      writeModuleFields(json, *module);
      writeFacts(entry);
      json.array("functions", [&] {
        if (!brief)
          for (const model::Function &function : module->functions)
            json.object([&] { writeFunction(json, *module, function); });
      });
    });
  entries.push_back(std::move(entry));
}

void InfoJson::writeFacts(const Entry &entry) {
  json.field("size", entry.size);
  writeProperties(json, entry.properties);
  if (entry.forms)
    json.object("holds", [&] {
      for (const Form &form : listForms(*entry.forms))
        json.field(form.key, form.present);
    });
}

void InfoJson::finish() {
  if (!entries.empty()) {
    json.field("evidence", entries.front().evidence);
    writeFacts(entries.front());
  }
  json.array("parts", [&] {
    for (const Entry &entry : entries)
      json.object([&] {
        json.field("name", entry.path);
        json.field("depth", entry.depth);
        json.field("format", entry.format);
        if (!entry.arch.empty())
          json.field("arch", entry.arch);
        writeFacts(entry);
      });
  });
}

} // namespace kloupe::render
