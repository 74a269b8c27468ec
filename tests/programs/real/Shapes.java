import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** A hot call site that is compiled for one receiver, then meets others, and null. */
public class Shapes {
    static long run(LongUnaryOperator operation) {
        long sum = 0;
        for (int i = 0; i < 20_000_000; i++)
            sum += operation.applyAsLong(i);
        return sum;
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    public static void main(String[] arguments) {
        System.out.println(run(x -> x * 3) + run(x -> x ^ 5) + run(x -> Long.toString(x & 255).length()));
        try {
            run(null);
        } catch (NullPointerException expected) {
            System.out.println("null");
        }
        try {
            overflow(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflow");
        }
        System.gc();
        System.out.println(LongStream.range(0, 5_000_000).parallel().map(x -> x % 7).sum());
    }
}
