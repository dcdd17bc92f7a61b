// A graph as it is to be drawn, apart from any file format. All text here is plain and untrusted.
#pragma once

#include "analysis/call_graph.h"
#include "render/graph/folding.h"

namespace kloupe::render {

class SourceTexts;

struct Picture {
  static constexpr uint32_t noBox = analysis::noLoop;

  enum class RowKind : uint8_t {
    Code,
    Source,
    Note,
    Memory,
    Barrier,
    Call,
    Uniform,
    Divergent,
    Matrix,
    Spill
  };
  struct Row {
    RowKind kind = RowKind::Code;
    std::string text;
  };

  enum class NodeKind : uint8_t { Plain, Entry, Exit, Folded, Absent };
  struct Node {
    NodeKind kind = NodeKind::Plain;
    std::string name; ///< Letters and digits, and unique in the picture.
    std::string title;
    std::string remark; ///< Beside the title.
    std::vector<Row> rows;
    uint32_t box = noBox;
    std::vector<analysis::BlockId> blocks;
  };

  struct Box {
    std::string title;
    uint32_t parent = noBox; ///< Comes earlier in `boxes`.
    uint32_t depth = 1;
    bool irreducible = false;
  };

  std::string title;
  std::vector<std::string> captions;
  std::string folded; ///< What was folded, as a phrase; empty if nothing was.
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::vector<Box> boxes;

  /// Names each edge that is not drawn in a row of its source, and counts it in one of its target.
  /// Gives that as a phrase for `folded`, or nothing if all are drawn.
  std::string nameUndrawnEdges(size_t columns);
};

struct PictureOptions {
  FoldLimits limits;
  /// A longer block is shortened to about this many instructions. 0 sums each block up instead.
  uint32_t lines = 24;
  size_t columns = 76; ///< Longer rows are cut.
};

Picture flowPicture(const analysis::FunctionAnalysis &function, SourceTexts &sources,
                    const PictureOptions &options);
Picture callPicture(const analysis::CallGraph &calls, const model::Module &module);

} // namespace kloupe::render
