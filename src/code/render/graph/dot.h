// Pictures in Graphviz's DOT language.
#pragma once

#include "render/graph/picture.h"

namespace kloupe::render {

/// One graph that shows all of `pictures`, styled and with a legend.
std::string styledDot(std::span<const Picture> pictures);

struct Size {
  double width = 0;
  double height = 0;
};

/// A graph without text, for one who only wants positions. Node i is "n<i>" and has `sizes[i]` in
/// points, box i is "cluster_<i>", and edge i has the id "<i>" and runs downwards.
std::string skeletonDot(const Picture &picture, std::span<const Size> sizes);

} // namespace kloupe::render
