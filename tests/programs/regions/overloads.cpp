// A C++ function by its name alone, with its parameters, mangled, and by a glob.
// check: -f geometry::area => calls=2 function:kernel=94
// check: -f geometry::area(double) => calls=1 function:kernel=62
// check: -f _ZN8geometry4areaEi => calls=1 function:kernel=32
// check: -f geometry::Shape::scale => calls=1 function:kernel=92
// check: -f geometry::* => calls=3 function:kernel=186
#include "../kernel.h"

namespace geometry
{
OPAQUE void area(int)
{
    kernel(10);
}

OPAQUE void area(double)
{
    kernel(20);
}

struct Shape {
    OPAQUE void scale() const
    {
        kernel(30);
    }
};
} // namespace geometry

int main()
{
    geometry::area(1);
    geometry::area(1.0);
    geometry::Shape().scale();
}
