// Assembly text, made ready for LLVM's parser.
#pragma once

#include "support/bytes.h"

#include <string>
#include <string_view>

namespace kloupe::assemble {

struct Source {
  std::string path;
  std::string text; ///< Each line is where it was in the file.
  /// Whether it is a listing: the words in its comments then choose between encodings.
  bool isListing = false;
  /// Whether operands mean what they do in the vendor's dumps.
  bool isVendors = false;
  /// Whether it describes its kernels with LLVM's directives, as Clang's output does.
  bool hasDescriptors = false;
  /// Whether those are the directives of code object version 2.
  bool isVersion2 = false;
  std::string arch; ///< The first GPU that it names, if any.
  /// Whether `arch` only stands for a generation.
  bool archIsVague = false;
  std::string triple;
  std::string features; ///< As llvm-mc's -mattr takes them.
};

/// The cleaned text of a source or of a file that it includes. Fails, saying what it is instead, if
/// it is no text.
std::string assemblyText(const Bytes &contents);

/// Cleans the text, and turns what surrounds the code of a listing into directives. The files
/// that it includes may name the GPU too.
Source prepareSource(std::string path, const Bytes &contents,
                     std::span<const std::string> includeFolders = {});

} // namespace kloupe::assemble
