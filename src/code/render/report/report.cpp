#include "render/report/report.h"

#include "formats/demangle.h"
#include "model/toolkit.h"
#include "render/graph/wording.h"
#include "render/report/page_data.h"
#include "render/source_texts.h"
#include "support/text.h"

namespace kloupe::embedded {
extern const std::string_view reportPage, reportStyles, reportScripts;
}

namespace kloupe::render {
namespace {

constexpr std::string_view stylesMark = "<!-- styles -->";
constexpr std::string_view scriptsMark = "<!-- data and scripts -->";

std::string_view pageBefore(std::string_view mark) {
  return embedded::reportPage.substr(0, embedded::reportPage.find(mark));
}

std::string summaryOf(const analysis::FunctionAnalysis &function) {
  const model::Resources &resources = function.function.resources;
  std::string text = fmt::format("{} instr.", function.code.size());
  if (resources.vgprs)
    text += " · " + counted(*resources.vgprs, "VGPR");
  else if (resources.registers)
    text += " · " + counted(*resources.registers, "register");
  else
    text += " · " + counted(function.graph.size(), "block");
  if (function.occupancy)
    text += " · " + counted(function.occupancy->waves, function.isNvidia() ? "warp" : "wave");
  return text;
}

} // namespace

Report::Report(Output &target, std::string file) : output(target), subject(std::move(file)) {
  std::string_view head = pageBefore(stylesMark);
  output.print("{}<style>\n{}</style>{}", head, embedded::reportStyles,
               pageBefore(scriptsMark).substr(head.size() + stylesMark.size()));
}

void Report::beginModule(const model::Module &module) {
  modules.push_back({.name = module.name, .arch = module.arch});
  if (module.isa == model::Isa::Ptx)
    modules.back().arch = trim("PTX " + module.arch);
  for (const model::SourceFile &file : module.sourceFiles)
    modules.back().paths.push_back(file.path);
}

Report::Entry &Report::addEntry(std::string view, std::string name) {
  entries.push_back(
      {.view = std::move(view), .name = std::move(name), .module = modules.size() - 1});
  return entries.back();
}

Report::Entry &Report::addEntry(const model::Function &function) {
  Entry &entry = addEntry("function", formats::demangle(function.name));
  entry.symbol = function.name;
  entry.kernel = function.kernel;
  entry.registers = function.resources.vgprs.value_or(function.resources.registers.value_or(0));
  return entry;
}

void Report::addFunction(const analysis::FunctionAnalysis &function, SourceTexts &sources) {
  Entry &entry = addEntry(function.function);
  entry.kind = describeKind(function);
  entry.summary = summaryOf(function);
  entry.instructions = function.code.size();
  entry.data = writeData([&](Json &json) { writeFunctionDetails(json, function, sources); });
  for (const model::LineRow &row : function.function.lines.rows) {
    addSource(row.position.file, sources);
    for (const model::InlinedCall &call : row.inlinedAt)
      addSource(call.site.file, sources);
  }
}

void Report::addLeftOut(const model::Function &function) {
  addEntry(function).summary = "left out";
}

void Report::addCallGraph(const analysis::CallGraph &calls, const model::Module &module) {
  Picture picture = callPicture(calls, module);
  Geometry geometry = layOutForPage(picture);
  Entry &entry = addEntry("calls", "Call graph");
  entry.summary = counted(calls.nodes.size(), "function");
  entry.data =
      writeData([&](Json &json) { writeCallGraphDetails(json, calls, picture, geometry); });
}

void Report::addSizes(const model::SizeNode &sizes) {
  Entry &entry = addEntry("sizes", "Sizes");
  entry.summary = counted(sizes.bytes, "byte");
  entry.data = writeData([&](Json &json) { writeSizeDetails(json, sizes); });
}

void Report::addSource(uint32_t file, SourceTexts &sources) {
  if (sources.lines(file).empty() || modules.back().dataOfFile.contains(file))
    return;
  const std::string &path = sources.pathRead(file);
  std::string &data = modules.back().dataOfFile[file];
  if (auto earlier = dataOfPath.find(path); earlier != dataOfPath.end()) {
    data = earlier->second;
    return;
  }
  data = writeData([&](Json &json) {
    json.array([&] {
      for (std::string_view line : sources.lines(file))
        json.value(line);
    });
  });
  if (!path.empty())
    dataOfPath[path] = data;
}

std::vector<std::string> Report::filesIncluded() const {
  std::vector<std::string> paths;
  for (const auto &[path, data] : dataOfPath)
    paths.push_back(path);
  return paths;
}

std::string Report::writeData(const std::function<void(Json &)> &content, std::string id) {
  if (id.empty())
    id = fmt::format("data-{}", dataElements++);
  output.print(R"(<script type="application/json" id="{}">)", id);
  Json::writeInPage(output, content);
  output.write("</script>\n");
  return id;
}

void Report::writeIndex(Json &json) const {
  auto writeModule = [&](const ModuleEntry &module) {
    json.field("name", module.name);
    json.field("arch", module.arch);
    json.array("files", [&] {
      for (uint32_t file = 0; file < module.paths.size(); ++file)
        json.object([&] {
          const std::string &path = module.paths[file];
          json.field("path", path);
          json.field("name", baseName(path));
          json.field("toolkit", model::isToolkitFile(path));
          if (module.dataOfFile.contains(file))
            json.field("data", module.dataOfFile.at(file));
        });
    });
  };
  auto writeEntry = [&](const Entry &entry) {
    json.field("view", entry.view);
    json.field("module", entry.module);
    json.field("name", entry.name);
    json.field("symbol", entry.symbol);
    json.field("kind", entry.kind);
    json.field("kernel", entry.kernel);
    json.field("summary", entry.summary);
    json.field("instructions", entry.instructions);
    json.field("registers", entry.registers);
    if (!entry.data.empty())
      json.field("data", entry.data);
  };
  json.object([&] {
    json.field("file", subject.substr(subject.rfind('/') + 1));
    json.array("modules", [&] {
      for (const ModuleEntry &module : modules)
        json.object([&] { writeModule(module); });
    });
    json.array("entries", [&] {
      for (const Entry &entry : entries)
        json.object([&] { writeEntry(entry); });
    });
  });
}

void Report::finish() {
  writeData([&](Json &json) { writeIndex(json); }, "index");
  output.print("<script>\n{}</script>{}", embedded::reportScripts,
               embedded::reportPage.substr(pageBefore(scriptsMark).size() + scriptsMark.size()));
}

void writeSizeReport(Output &output, const std::string &file, const model::SizeNode &sizes) {
  Report report(output, file);
  report.beginModule({.name = file});
  report.addSizes(sizes);
  report.finish();
}

} // namespace kloupe::render
