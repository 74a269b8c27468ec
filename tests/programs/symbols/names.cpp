// C++ names in the forms that a pattern may leave out or take literally.
#include <string>

volatile int sink;

namespace geo
{
struct Vec {
    int operator*(int) const;
    int operator*=(int);
    int operator+(int) const;
    int operator<(int) const;
    int operator[](int) const;
    std::string label() const;
};

int Vec::operator*(int) const
{
    return 1;
}
int Vec::operator*=(int)
{
    return 2;
}
int Vec::operator+(int) const
{
    return 3;
}
int Vec::operator<(int) const
{
    return 4;
}
int Vec::operator[](int) const
{
    return 5;
}
std::string Vec::label() const
{
    return {};
}

template <typename T> T twice(T value)
{
    return value + value;
}
template int twice(int);
template double twice(double);

static inline __attribute__((always_inline)) void folded()
{
    sink = 1;
}
} // namespace geo

namespace
{
__attribute__((noinline)) void hidden()
{
    geo::folded();
}
} // namespace

void put(char *)
{
}
void put(char **)
{
}
void put(int, long)
{
}

int main()
{
    hidden();
}
