// The quick form of a kernel runs a row of work-items at once, in the lanes of the host's vectors.
//
// It only has to be right for a launch in which nothing is wrong. At the first doubt it gives up,
// memory is put back, and the exact form runs instead and words the findings. So it has no code for
// faults, and its checks may be stricter than the real ones, if that makes them cheap.
//
// Each of these throws Unsupported for a kernel that has no quick form.
#pragma once

#include "jit/lower/build.h"
#include "kernel/front_end.h"

namespace kloupe::engine::rows {

/// Functions that stand for something until the code is widened.
namespace name {
/// (): the work-item's place in its row.
constexpr llvm::StringLiteral lane = "kloupe.row.lane";
/// (object's number, operation, offset, size, object, site): an access, for the race check. A store
/// that several work-items might make alike adds its host pointer and its value, as an integer.
constexpr llvm::StringLiteral touch = "kloupe.row.touch";
/// (pointer, tag, other): stores the tag. If lanes store different ones in one place, it gets
/// `other`; if that is 0, the row gives up.
constexpr llvm::StringLiteral putTag = "kloupe.row.put_tag";
/// (pointer, value), before that store: gives up if lanes store different values in one place.
constexpr llvm::StringLiteral agree = "kloupe.row.agree";
/// (bitmap, first, count): sets these bits, and gives up if one was set.
constexpr llvm::StringLiteral claim = "kloupe.row.claim";
/// (condition, wanted, site): gives up unless the condition is as wanted.
constexpr llvm::StringLiteral require = "kloupe.row.require";
} // namespace name

[[noreturn]] void refuse(std::string_view reason);
bool isPlainBarrier(const Site &site);
bool isCallOf(const llvm::Value *value, llvm::StringRef function);
llvm::CallInst *createCall(Builder &builder, llvm::StringRef function, llvm::Type *result,
                           llvm::ArrayRef<llvm::Value *> arguments);
/// Where the condition holds. `site` is that of a stop which is asked for from outside, or 0.
void giveUpIf(Build &build, Builder &builder, llvm::Value *condition, uint32_t site = 0);

/// Before the checks go in: gives up wherever a work-item comes to something that rows cannot do.
void leaveOutTheRest(Build &build);
/// After that: makes the function one of (context, row), for the launch's group size.
void specialize(Build &build);
/// Turns each name::touch into code, or drops it where no race is possible.
void checkRacesByTags(Build &build);

/// After the optimizer: leaves only scalars, and no branch that gives up.
void packNarrowVectors(llvm::Function &item);
void splitVectorCasts(llvm::Function &item);
void straighten(llvm::Function &item);
/// Gives the function for a whole row, in place of `item`.
llvm::Function &widen(llvm::Function &item, unsigned lanes, bool shunsGathers);
/// In place of those four, for rows of one work-item.
void keepSingle(llvm::Function &item);

/// For code whose KernelInfo::lanes is 1.
std::unique_ptr<Code> showingItems(std::unique_ptr<Code> code, uint32_t lanes);

} // namespace kloupe::engine::rows
