// Overloads, and inlined functions in every kind of scope.
#include "spin.h"

namespace geometry {

KEPT void area(int /*side*/) {
    SPIN(150);
}

KEPT void area(double /*radius*/) {
    SPIN(50);
}

struct Shape {
    __attribute__((always_inline)) void measure() { SPIN(50); }
};

namespace {

INLINED void hidden() {
    SPIN(50);
}

}  // namespace
}  // namespace geometry

int main() {
    geometry::area(1);
    geometry::area(1.0);
    geometry::Shape().measure();
    geometry::hidden();
}
