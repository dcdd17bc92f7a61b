// What `kloupe info` prints. Both writers take the nodes of a walk one at a time.
#pragma once

#include "formats/walk.h"
#include "render/json.h"
#include "render/kernel_overview.h"

namespace kloupe::render {

struct InfoOptions {
  bool brief = false; ///< No functions are listed.
  std::string order;  ///< Of the table of kernels. If it is given, even a small file gets one.
  analysis::LaunchShape shape;
  /// Whether to decode the kernels that spill, to say on which lines. Always so for a lone module.
  bool findsSpills = false;
};

/// A large file starts with a table of its kernels. Then come its parts as an indented tree, with
/// the functions of each, except that the functions of host code wait until the end.
class InfoText {
public:
  InfoText(Output &target, InfoOptions chosen) : output(target), options(std::move(chosen)) {}

  void add(const formats::Node &node);
  void finish();

private:
  struct Piece {
    std::string text;
    std::string hostPath; ///< Not empty if the text is the functions of that host module.
  };

  Output &output;
  InfoOptions options;
  KernelOverview kernels;
  std::vector<Piece> pieces;
};

/// Writes each module as it comes, and keeps only a short record of each part.
class InfoJson {
public:
  InfoJson(Json &target, InfoOptions chosen) : json(target), options(std::move(chosen)) {}

  /// Call inside the array of modules.
  void add(const formats::Node &node);
  /// Call after that array: the file's own facts, and the list of parts.
  void finish();

private:
  struct Entry {
    std::string path;
    std::string format;
    std::string arch;
    std::string evidence;
    unsigned depth = 0;
    uint64_t size = 0;
    model::Properties properties;
    std::optional<formats::Forms> forms;
  };

  void writeFacts(const Entry &entry);

  Json &json;
  InfoOptions options;
  std::vector<Entry> entries;
};

} // namespace kloupe::render
