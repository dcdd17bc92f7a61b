// A watchpoint: a place in memory, or an expression in one frame, looked at after each statement.
#pragma once

#include "debug/expression/syntax.h"
#include "debug/frame_view.h"

namespace kloupe::debug {

class Watchpoint {
public:
  enum class Kind : uint8_t { Change, Read, Either };
  struct Change {
    std::string before;
    std::optional<std::string> after; ///< None if it was only read.
    std::optional<unsigned> actor;    ///< The work-item that read it.
    std::optional<unsigned> lane;     ///< Whose it is, if it is private to one of a wave.
  };

  explicit Watchpoint(std::string source, Kind wanted = Kind::Change)
      : text(std::move(source)), kind(wanted) {}

  /// Evaluates the expression in a frame. If it names a place in memory, that place is watched,
  /// whoever writes it.
  void attach(Execution &execution, unsigned item, size_t level);
  /// Attaches it if its expression makes sense in the running frame.
  void tryAttach(Execution &execution);
  void detach() { subject.reset(); }
  bool isAttached() const { return subject.has_value(); }

  /// Whether the frame or work-group that has the value is there at this moment.
  bool exists(const Execution &execution) const;
  /// Whether it was there earlier, and is no longer.
  bool hasEnded(const Execution &execution) const;
  /// What has changed since the last look, if anything has.
  std::optional<Change> look(Execution &execution);
  /// Tells it that the running work-item has read these bytes.
  void noteRead(const Execution &execution, engine::Pointer at, uint64_t size);
  /// Whether its condition holds now, as `item` sees it. Fails if that cannot be evaluated.
  bool admits(Execution &execution, unsigned item) const;
  /// "Watchpoint", "Read watchpoint" or "Access watchpoint".
  std::string_view title() const;
  /// The next look finds no change: for after a jump in time.
  void forget() {
    last.reset();
    reader.reset();
  }

  int id = 0;
  std::string text;
  Kind kind;
  std::string condition;
  bool enabled = true;
  bool eachLaunch = false; ///< It was set between launches, and attaches to each that it can.
  uint64_t hits = 0;

private:
  struct Subject {
    Expression expression;
    std::optional<Value> place;
    Space lifetime = Space::Private; ///< It lasts as long as memory of this space.
    uint64_t group = 0;
    unsigned item = 0;
    size_t depth = 0;
    uint64_t enteredAfter = 0;
    Moment start; ///< It exists no earlier than this.
  };

  /// Whether its group is resident, while another runs.
  bool isWaiting(const Execution &execution) const;

  std::optional<Subject> subject;
  std::optional<Snapshot> last;
  std::optional<unsigned> reader;
};

} // namespace kloupe::debug
