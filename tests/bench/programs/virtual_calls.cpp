// Evaluates random expression trees: nearly every step is a virtual call to a short method.
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <random>
#include <vector>

struct Node {
    virtual ~Node() = default;
    virtual uint64_t value(uint64_t x) const = 0;
};
using Tree = std::unique_ptr<Node>;

struct Variable : Node {
    uint64_t value(uint64_t x) const override
    {
        return x;
    }
};

struct Constant : Node {
    explicit Constant(uint64_t number) : number(number)
    {
    }
    uint64_t value(uint64_t) const override
    {
        return number;
    }
    uint64_t number;
};

static Tree grow(std::mt19937 &random, int depth);

template <class Operation> struct Binary : Node {
    Binary(std::mt19937 &random, int depth) : left(grow(random, depth)), right(grow(random, depth))
    {
    }
    uint64_t value(uint64_t x) const override
    {
        return Operation()(left->value(x), right->value(x));
    }
    Tree left, right;
};

static Tree grow(std::mt19937 &random, int depth)
{
    switch (depth == 0 ? random() % 2 : 2 + random() % 4) {
    case 0:
        return std::make_unique<Variable>();
    case 1:
        return std::make_unique<Constant>(random());
    case 2:
        return std::make_unique<Binary<std::plus<>>>(random, depth - 1);
    case 3:
        return std::make_unique<Binary<std::minus<>>>(random, depth - 1);
    case 4:
        return std::make_unique<Binary<std::multiplies<>>>(random, depth - 1);
    default:
        return std::make_unique<Binary<std::bit_xor<>>>(random, depth - 1);
    }
}

int main()
{
    std::mt19937 random(1);
    std::vector<Tree> trees(100);
    for (int i = 0; i < 100; i++)
        trees[i] = grow(random, 3 + i % 5);
    uint64_t sum = 0;
    for (const Tree &tree : trees)
        for (uint64_t x = 0; x < 84000; x++)
            sum += tree->value(x);
    std::printf("%llu\n", static_cast<unsigned long long>(sum));
}
