// To the device, a row is normally one item. Services and the meetings of sub-groups deal in
// work-items, so for a kernel that has those, this shows each lane as an item of its own.
#include "device/group.h"
#include "jit/rows/rows.h"

namespace kloupe::engine::rows {
namespace {

class Items final : public Code {
public:
  Items(std::unique_ptr<Code> code, uint32_t rowLanes) : rows(std::move(code)), lanes(rowLanes) {
    spillSize = llvm::divideCeil(rows->spillSize, lanes);
  }

  void step(abi::Context &context, uint32_t begin, uint32_t end) const override {
    if (begin % lanes != 0 || end % lanes != 0)
      return context.group->reporter.runAlone();
    const uint32_t first = begin / lanes;
    const uint32_t last = end / lanes;
    thread_local std::vector<abi::ItemState> ofRows;
    ofRows.resize(context.items);
    abi::ItemState *ofItems = std::exchange(context.states, ofRows.data());
    for (size_t row = first; row < last; ++row)
      context.states[row] = ofItems[row * lanes];
    rows->step(context, first, last);
    for (size_t row = first; row < last; ++row)
      std::fill_n(ofItems + row * lanes, lanes, context.states[row]);
    context.states = ofItems;
  }

private:
  std::unique_ptr<Code> rows;
  uint32_t lanes;
};

} // namespace

std::unique_ptr<Code> showingItems(std::unique_ptr<Code> code, uint32_t lanes) {
  return std::make_unique<Items>(std::move(code), lanes);
}

} // namespace kloupe::engine::rows
