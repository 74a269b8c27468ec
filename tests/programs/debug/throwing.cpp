// An exception that leaves two frames, and names with namespaces.
namespace shop
{
struct till {
    int total = 0;
    int add(int price);
};

int till::add(int price)
{
    if (price < 0)
        throw price;
    total += price;
    return total;
}
} // namespace shop

static void buy(shop::till &till, int price)
{
    till.add(price);
    till.add(1);
}

int main()
{
    shop::till till;
    try {
        buy(till, 4);
        buy(till, -1);
        till.total = 100;
    } catch (int) {
        till.total++;
    }
    return till.total - 6;
}
