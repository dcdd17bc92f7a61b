// Layout and drawing by libgvc. Its plug-ins are loaded on first use. Not thread-safe.
#pragma once

#include "render/graph/dot.h"
#include "support/diagnostics.h"

namespace kloupe::render {

/// The contents of a file in `format`, which is "svg", "png" or "pdf".
std::string draw(const std::string &dot, const std::string &format, const Diagnostics &diagnostics);

/// In points, with y growing downwards.
struct Point {
  double x = 0;
  double y = 0;
};

struct Rectangle {
  Point corner;
  Size size;
};

/// Where the parts of a picture go. Each list matches the picture's.
struct Geometry {
  Size size;
  std::vector<Rectangle> nodes;
  std::vector<Rectangle> boxes;
  /// Cubic Bézier curves from source to target: a start, then three points for each.
  /// Empty for an edge that is not drawn.
  std::vector<std::vector<Point>> edges;
};

Geometry layOut(const Picture &picture, std::span<const Size> nodeSizes);

} // namespace kloupe::render
