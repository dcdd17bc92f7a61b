// Where assembly text meets containers. The assembler turns text into a Program, which container/
// turns into a file; container/ describes a file to a SourceSink, which writes the text.
#pragma once

#include "model/module.h"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::assemble {

struct Argument {
  /// An expression, a quoted string, or a bare name that is no defined symbol.
  enum class Kind : uint8_t { Number, Text, Word };

  Kind kind = Kind::Number;
  int64_t number = 0;
  std::string text; ///< With escapes resolved.
};

/// A directive that describes a container or a kernel's resources.
struct Directive {
  std::string name; ///< With its dot.
  std::vector<Argument> arguments;
  std::string location;    ///< "file.s:12:3", for errors.
  uint64_t codeOffset = 0; ///< Inside a function, where in its code the directive stood.
};

struct AssembledFunction {
  std::string name;
  bool kernel = true;
  std::string arch;
  std::vector<uint8_t> code;
  std::vector<Directive> directives;
  /// How many of Program::directives come before the function.
  size_t directivesBefore = 0;
  /// One more than the highest register that the code names.
  unsigned vgprsUsed = 0;
  unsigned sgprsUsed = 0;
  unsigned agprsUsed = 0;
  bool usesVcc = false;
  bool usesFlatScratch = false;
};

struct Program {
  std::string arch;                  ///< The first that the source or the user names.
  std::vector<Directive> directives; ///< Those outside any function.
  std::vector<AssembledFunction> functions;
};

/// A directive to be written before the instruction that holds `codeOffset`.
struct Annotation {
  uint64_t codeOffset = 0;
  std::string line;
};

class SourceSink {
public:
  virtual ~SourceSink() = default;
  /// `text` has no line end.
  virtual void line(std::string_view text) = 0;
  /// Writes `.arch` if it changes, `.kernel NAME` or `.function NAME`, the code with the
  /// annotations (which are in order of offset), and the closing directive.
  virtual void function(const model::Module &module, const model::Function &function,
                        std::span<const Annotation> annotations) = 0;
};

} // namespace kloupe::assemble
