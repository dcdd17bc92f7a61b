// How the two vendors' image functions name an image's kind. Coordinates always come as a vector of
// four, in which an array's layer follows the last axis.
typedef enum { LINE, BUFFER, LINES, PLANE, PLANES, VOLUME } Shape;

HELPER int axes_of(Shape shape) { return shape == VOLUME ? 3 : shape >= PLANE ? 2 : 1; }
HELPER bool is_array(Shape shape) { return shape == LINES || shape == PLANES; }
HELPER int4 is_axis(Shape shape) { return (int4)(0, 1, 2, 3) < axes_of(shape); }
