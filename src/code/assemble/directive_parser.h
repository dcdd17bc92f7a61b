// Our own directives: the GPU, the bounds of functions, and whatever describes a container.
#pragma once

#include "assemble/expansion_limit.h"
#include "assemble/instruction_parser.h"

namespace kloupe::assemble {

/// Each function gets a section of its own, so that its code starts at offset 0.
class DirectiveParser {
public:
  DirectiveParser(Session &owner, InstructionParser &instructionParser, const Options &chosen);

  /// After the last line: the directives, and the functions without their code.
  Program finish();
  static std::string sectionOf(size_t function);

  /// Called at most once, when the source has expanded to much and goes on expanding. Gives the
  /// error with which a limit is going to stop it, if one is.
  std::function<std::optional<std::string>()> lookAhead;
  bool passedLimit() const { return hasPassedLimit; }

private:
  /// A directive inside a function, whose offset is known only at the end.
  struct Mark {
    size_t function;
    size_t directive;
    llvm::MCSymbol *label;
  };

  llvm::ParseStatus parse(const llvm::AsmToken &directive);
  /// Gives up if there is an `excess`, and says whether there was none.
  bool allows(const std::optional<std::string> &excess);
  bool mayExpandFurther(llvm::StringRef directive);
  bool parseArch(llvm::SMLoc location);
  bool parseOpening(bool kernel);
  bool parseClosing(llvm::SMLoc location);
  bool parseDescription(const llvm::AsmToken &name);
  bool parseArgument(Argument &argument);
  void prepareInclude(const llvm::AsmToken &directive);

  Session &session;
  llvm::MCAsmParser &parser;
  InstructionParser &instructions;
  const Options &options;
  ExpansionLimit limit;
  Program program;
  std::vector<Mark> marks;
  std::string firstArch; ///< The first that an `.arch` names, which the user's replaces.
  llvm::SMLoc lastDirective;
  bool inFunction = false;
  bool hasPassedLimit = false;
};

} // namespace kloupe::assemble
