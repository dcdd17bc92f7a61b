#include "render/report/report.h"

#include "render/graph/wording.h"
#include "render/report/page_data.h"
#include "render/source_texts.h"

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
    text += " · " + counted(function.occupancy->waves, "wave");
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
  Entry &entry = addEntry("function", displayName(function.name));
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
  entry.data = writeData(functionDetails(function, sources));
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
  std::string data = writeData(callGraphDetails(calls, module));
  Entry &entry = addEntry("calls", "Call graph");
  entry.summary = counted(calls.nodes.size(), "function");
  entry.data = data;
}

void Report::addSizes(const model::SizeNode &sizes) {
  Entry &entry = addEntry("sizes", "Sizes");
  entry.summary = counted(sizes.bytes, "byte");
  entry.data = writeData(sizeDetails(sizes));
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
  data = writeData(pageJson([&](PageJson &json) {
    json.array([&] {
      for (std::string_view line : sources.lines(file))
        json.value(validUtf8(line));
    });
  }));
  if (!path.empty())
    dataOfPath[path] = data;
}

std::vector<std::string> Report::filesIncluded() const {
  std::vector<std::string> paths;
  for (const auto &[path, data] : dataOfPath)
    paths.push_back(path);
  return paths;
}

/// Only a < could end the element early, and in JSON it occurs only in strings.
std::string Report::writeData(std::string_view json, std::string id) {
  if (id.empty())
    id = fmt::format("data-{}", dataElements++);
  output.print(R"(<script type="application/json" id="{}">)", id);
  std::string_view escape;
  for (std::string_view piece : split(json, '<')) {
    output.write(std::exchange(escape, "\\u003c"));
    output.write(piece);
  }
  output.write("</script>\n");
  return id;
}

std::string Report::indexJson() const {
  auto writeModule = [](PageJson &json, const ModuleEntry &module) {
    writeText(json, "name", module.name);
    writeText(json, "arch", module.arch);
    json.attributeArray("files", [&] {
      for (uint32_t file = 0; file < module.paths.size(); ++file)
        json.object([&] {
          const std::string &path = module.paths[file];
          writeText(json, "path", path);
          writeText(json, "name", path.substr(path.find_last_of("/\\") + 1));
          if (module.dataOfFile.contains(file))
            json.attribute("data", module.dataOfFile.at(file));
        });
    });
  };
  auto writeEntry = [](PageJson &json, const Entry &entry) {
    json.attribute("view", entry.view);
    json.attribute("module", entry.module);
    writeText(json, "name", entry.name);
    writeText(json, "symbol", entry.symbol);
    writeText(json, "kind", entry.kind);
    json.attribute("kernel", entry.kernel);
    json.attribute("summary", entry.summary);
    json.attribute("instructions", entry.instructions);
    json.attribute("registers", entry.registers);
    if (!entry.data.empty())
      json.attribute("data", entry.data);
  };
  return pageJson([&](PageJson &json) {
    json.object([&] {
      writeText(json, "file", subject.substr(subject.rfind('/') + 1));
      json.attributeArray("modules", [&] {
        for (const ModuleEntry &module : modules)
          json.object([&] { writeModule(json, module); });
      });
      json.attributeArray("entries", [&] {
        for (const Entry &entry : entries)
          json.object([&] { writeEntry(json, entry); });
      });
    });
  });
}

void Report::finish() {
  writeData(indexJson(), "index");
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
