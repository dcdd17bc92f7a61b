// The HTML report: one file that needs no network. Its markup, styles and scripts are in page/.
#pragma once

#include "analysis/call_graph.h"
#include "analysis/function_analysis.h"
#include "model/size_tree.h"
#include "render/json.h"

#include <map>

namespace kloupe::render {

class SourceTexts;

/// Streams the page, so that only one function is in memory at a time.
class Report {
public:
  /// `file` is what the page is about.
  Report(Output &target, std::string file);

  /// What is added from now on belongs to this module.
  void beginModule(const model::Module &module);
  void addFunction(const analysis::FunctionAnalysis &function, SourceTexts &sources);
  /// Lists a function without its code.
  void addLeftOut(const model::Function &function);
  /// Fails, and leaves the page as it was, if the graph cannot be drawn.
  void addCallGraph(const analysis::CallGraph &calls, const model::Module &module);
  void addSizes(const model::SizeNode &sizes);
  /// Must be called last. It does not commit the output.
  void finish();

  /// The source files that were read from the disk and are now part of the page.
  std::vector<std::string> filesIncluded() const;

private:
  /// As in page/types.d.ts.
  struct Entry {
    std::string view;
    std::string name;
    std::string symbol;
    std::string kind;
    std::string summary;
    std::string data;
    size_t module = 0;
    size_t instructions = 0;
    uint32_t registers = 0;
    bool kernel = false;
  };
  struct ModuleEntry {
    std::string name;
    std::string arch;
    std::vector<std::string> paths;
    std::map<uint32_t, std::string> dataOfFile;
  };

  Entry &addEntry(std::string view, std::string name);
  Entry &addEntry(const model::Function &function);
  void addSource(uint32_t file, SourceTexts &sources);
  /// Returns the id of the element.
  std::string writeData(const std::function<void(Json &)> &content, std::string id = {});
  void writeIndex(Json &json) const;

  Output &output;
  std::string subject;
  std::vector<ModuleEntry> modules;
  std::vector<Entry> entries;
  std::map<std::string, std::string> dataOfPath;
  size_t dataElements = 0;
};

/// A whole page that has only a treemap. It does not commit the output.
void writeSizeReport(Output &output, const std::string &file, const model::SizeNode &sizes);

} // namespace kloupe::render
