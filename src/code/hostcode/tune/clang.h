// Clang's driver, of the version whose bitcode we read. Private to this folder.
#pragma once

#include "hostcode/tune/tune.h"

namespace kloupe::hostcode {

class Clang {
public:
  /// `options` follow -O2 in every step.
  Clang(const std::string &source, std::vector<std::string> options);

  /// Throws CompileError with Clang's messages.
  void run(const std::vector<std::string> &arguments) const;
  /// The same, with the user's options after the arguments: libraries must come last.
  void link(const std::vector<std::string> &arguments) const;

private:
  void execute(const std::vector<std::string> &first, const std::vector<std::string> &second) const;

  std::string program;
  bool isC;
  std::vector<std::string> userOptions;
};

} // namespace kloupe::hostcode
