// A file as a tree of containers, which can be put together again after some have changed.
#pragma once

#include "formats/format.h"

namespace kloupe::assemble::container {

class Tree {
public:
  struct Node {
    std::string format;
    std::string path;
    Bytes bytes;
    unsigned depth = 0;
    std::optional<model::Module> module; ///< If it is GCN code in an AMD container.
    std::optional<std::string> newBytes;
  };

  /// `arch` is for containers that name no GPU. Fails if the file is damaged or has no such code.
  Tree(const model::Part &file, const std::string &arch);

  const Node &root() const { return nodes.front(); }
  /// The nodes that have modules. A `.module` directive gives an index in this list.
  const std::vector<Node *> &modules() const { return moduleNodes; }
  /// The file, with the new bytes of each node that has them.
  std::string assemble();

private:
  std::vector<Node> nodes;
  std::vector<Node *> moduleNodes;
};

/// Where `piece` is in `whole`, unless it was unpacked from there.
std::optional<uint64_t> positionIn(const Bytes &whole, const Bytes &piece);

} // namespace kloupe::assemble::container
