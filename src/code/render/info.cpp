#include "render/info.h"

#include "analysis/occupancy.h"
#include "formats/arch.h"
#include "formats/demangle.h"
#include "isa/decoder.h"
#include "render/module_json.h"
#include "render/resources.h"
#include "render/spill_lines.h"
#include "support/error.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <map>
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

std::optional<analysis::Occupancy> occupancyOf(const model::Module &module,
                                               const model::Function &function,
                                               const analysis::LaunchShape &shape) {
  return function.kernel ? analysis::occupancy(module.arch, function.resources, shape)
                         : std::nullopt;
}

bool statesSpills(const model::Function &function) {
  const model::Resources &resources = function.resources;
  return !function.spills.empty() || resources.vgprSpills > 0U || resources.sgprSpills > 0U;
}

/// By function. Line tables and code cost time, so the module is read again only if it spills.
std::map<std::string, model::Properties> findSpills(const model::Module &module) {
  std::map<std::string, model::Properties> spills;
  for (const model::Function &function : module.functions)
    if (statesSpills(function))
      spills[function.name];
  if (spills.empty())
    return spills;
  formats::ReadOptions options{.lines = true, .arch = module.arch};
  formats::walk(model::Part::of(module.name, module.bytes), options, [&](formats::Node &node) {
    if (!node.contents.module)
      return;
    model::Module &again = *node.contents.module;
    std::erase_if(again.functions, [&](const auto &each) { return !spills.contains(each.name); });
    try {
      auto decoder = isa::makeDecoder(again, {.operands = true});
      for (const model::Function &function : again.functions) {
        std::vector<model::Instruction> code = decoder->decodeAll(function);
        spills[function.name] = describeSpills(analysis::FunctionAnalysis(again, function, code));
      }
    } catch (const Error &error) {
      for (auto &entry : spills)
        entry.second = {{"spills at", fmt::format("not known: {}", error.what())}};
    }
  });
  return spills;
}

class TextWriter {
public:
  TextWriter(std::string &target, unsigned depth, bool inColour)
      : text(target), indent(size_t{2} * depth, ' '), colour(inColour) {}

  void heading(const formats::Node &node, std::string_view arch) {
    std::string_view what = node.format ? node.format->description : node.formatName();
    if (node.part.searchOnly)
      what = "section";
    text +=
        fmt::format("{}{}: {}{}{}, {}\n", indent,
                    styled(printable(node.part.name), Style::Bold, colour), printable(what),
                    arch.empty() ? "" : " for ", printable(arch), counted(node.part.size, "byte"));
  }

  void fact(std::string_view name, std::string_view value, std::string_view deeper = "") {
    text += fmt::format("{}  {}{} {}\n", indent, deeper,
                        styled(printable(name) + ":", Style::Dim, colour),
                        value.empty() ? "none" : printable(value));
  }

  void facts(const model::Properties &properties, std::string_view deeper = "") {
    for (const model::Property &property : properties)
      fact(property.name, property.value, deeper);
  }

  void function(const model::Module &module, const model::Function &function,
                const analysis::LaunchShape &shape, const model::Properties &spills) {
    text += fmt::format("{}  {} {}: {} of code\n", indent, function.kernel ? "kernel" : "function",
                        styled(printable(function.name), Style::Cyan, colour),
                        counted(function.code.size(), "byte"));
    if (std::string plain = formats::demangle(function.name); plain != function.name)
      fact("demangled", plain, "  ");
    if (std::string needs = describeResources(module, function.resources, Zeros::Shown);
        !needs.empty())
      fact("resources", needs, "  ");
    if (auto occupancy = occupancyOf(module, function, shape)) {
      fact("occupancy", occupancy->describe(), "  ");
      if (occupancy->gain)
        fact("next step", occupancy->describeGain(), "  ");
    }
    facts(spills, "  ");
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

  std::string &text;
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

void writeFunction(Json &json, const model::Module &module, const model::Function &function,
                   const analysis::LaunchShape &shape) {
  writeFunctionFields(json, function);
  if (auto occupancy = occupancyOf(module, function, shape))
    writeOccupancyField(json, *occupancy);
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

void InfoText::add(const formats::Node &node) {
  TextWriter writer(pieces.emplace_back().text, node.depth, output.colour());
  writer.heading(node, archOf(node));
  if (node.part.format.empty() && node.format && (node.depth == 0 || node.contents.module))
    writer.fact("recognized by", node.evidence);
  writer.facts(node.part.properties);
  writer.facts(node.contents.properties);
  if (node.contents.forms)
    writer.fact("holds", describeForms(*node.contents.forms));
  if (options.brief)
    output.write(std::exchange(pieces, {}).front().text);
  if (options.brief || !node.contents.module || node.contents.module->functions.empty())
    return;

  const model::Module &module = *node.contents.module;
  bool isHost = formats::hostIsa(module.arch) != model::Isa::Unknown;
  kernels.add(module, options.shape);
  std::map<std::string, model::Properties> spills;
  if (options.findsSpills || node.depth == 0)
    spills = findSpills(module);
  TextWriter lister(pieces.emplace_back(Piece{.hostPath = isHost ? node.path : ""}).text,
                    node.depth, output.colour());
  for (const model::Function &function : module.functions) {
    auto found = spills.find(function.name);
    lister.function(module, function, options.shape,
                    found == spills.end() ? model::Properties() : found->second);
  }
}

void InfoText::finish() {
  constexpr size_t screenful = 50;
  size_t lines = 0;
  for (const Piece &piece : pieces)
    lines += std::ranges::count(piece.text, '\n');
  bool hasTable = kernels.size() > 0 && (lines > screenful || !options.order.empty());
  if (hasTable) {
    kernels.write(output, options.order);
    output.write("\n");
  }
  for (const Piece &piece : pieces)
    if (!hasTable || piece.hostPath.empty())
      output.write(piece.text);
  for (const Piece &piece : pieces)
    if (hasTable && !piece.hostPath.empty())
      output.print("\nhost code of {}\n{}", printable(piece.hostPath), piece.text);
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
        if (!options.brief)
          for (const model::Function &function : module->functions)
            json.object([&] { writeFunction(json, *module, function, options.shape); });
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
