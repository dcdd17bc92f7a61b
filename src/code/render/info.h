// What `kloupe info` prints. Both writers take the nodes of a walk one at a time.
#pragma once

#include "formats/walk.h"
#include "render/json.h"

namespace kloupe::render {

/// The node as an indented entry, with its functions unless `brief`.
void writeInfoText(Output &output, const formats::Node &node, bool brief);

/// Writes each module as it comes, and keeps only a short record of each part.
class InfoJson {
public:
  InfoJson(Json &target, bool briefly) : json(target), brief(briefly) {}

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
  bool brief;
  std::vector<Entry> entries;
};

} // namespace kloupe::render
