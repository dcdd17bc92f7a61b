// What the readers of the host formats share. Private to this folder and to src/native.
#pragma once

#include "formats/host/image.h"
#include "support/error.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBufferRef.h>

namespace kloupe::formats::host {

/// Each fills in the image from image.bytes. What it learnt before a failure stays in `facts`.
void readElf(Image &image, Depth depth, model::Properties &facts);
void readCoff(Image &image, Depth depth, model::Properties &facts);
void readMachO(Image &image, Depth depth, model::Properties &facts);

/// For a linked ELF file: the functions in .eh_frame, and names for the stubs in the PLT.
void addElfUnwindTable(Image &image, bool wide, bool littleEndian);
void addElfStubs(Image &image);

/// Sorts the symbols and divides the code into functions.
void findFunctions(Image &image);

inline void check(llvm::Error error, std::string_view what) {
  if (error)
    fail("{}: {}", what, llvm::toString(std::move(error)));
}

template <typename T> T take(llvm::Expected<T> result, std::string_view what) {
  check(result.takeError(), what);
  return std::move(*result);
}

inline llvm::MemoryBufferRef bufferOf(const Bytes &bytes) { return {bytes.text(), ""}; }

/// The part of `whole` that LLVM gave back as a view.
inline Bytes within(const Bytes &whole, llvm::StringRef view, std::string_view what) {
  return view.empty() ? Bytes() : whole.slice(view.bytes_begin() - whole.data(), view.size(), what);
}

} // namespace kloupe::formats::host
