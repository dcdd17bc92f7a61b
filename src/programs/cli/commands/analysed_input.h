// The input of the commands that analyse code: each module with a decoder for it.
#pragma once

#include "analysis/call_graph.h"
#include "analysis/function_analysis.h"
#include "cli/input.h"
#include "isa/decoder.h"
#include "render/source_texts.h"

namespace kloupe::cli {

/// The option --source-dir.
class SourceFolders {
public:
  void declare(Arguments &arguments);
  /// Those that the user named, and then the one that holds the input.
  std::vector<std::string> beside(const std::string &inputPath) const;

private:
  std::vector<std::string> named;
};

/// The options --group-size and --dynamic-local.
class ShapeOptions {
public:
  void declare(Arguments &arguments);
  analysis::LaunchShape value() const;

private:
  std::optional<uint64_t> groupSize;
  std::optional<uint64_t> dynamicLocalBytes;
};

struct AnalysedModule {
  /// With all its functions, so that calls of those that were not selected keep their names.
  const model::Module &module;
  std::span<const model::Function> selected;
  isa::Decoder &decoder;
  render::SourceTexts sources;
  analysis::LaunchShape shape;

  /// `code` is the function's, and must outlive the result.
  analysis::FunctionAnalysis analyse(const model::Function &function, analysis::Code code) const;
  void forEachFunction(const std::function<void(const analysis::FunctionAnalysis &)> &visit) const;
  /// Of the selected functions and all that they call.
  analysis::CallGraph callGraph() const;
};

struct AnalysedInput : Input {
  SourceFolders sourceFolders;
  ShapeOptions shape;

  /// Declares FILE, the selection, --source-dir and the shape of a launch.
  void declareAll(Arguments &arguments);
  /// A module that cannot be decoded is reported and passed over; if that leaves none, this fails.
  void forEachAnalysed(const model::Part &root,
                       const std::function<void(AnalysedModule &)> &visit) const;
};

} // namespace kloupe::cli
