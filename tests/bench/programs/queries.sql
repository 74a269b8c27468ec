CREATE TABLE orders(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, price REAL);
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 650000)
INSERT INTO orders SELECT n, n * 7919 % 50021, printf('item-%d', n * 31 % 9973), n % 1000 / 8.0 FROM numbers;
CREATE INDEX by_customer ON orders(customer);
SELECT item, count(*), sum(price) FROM orders GROUP BY item ORDER BY 3 DESC, 1 LIMIT 5;
SELECT count(*) FROM orders a JOIN orders b USING (customer) WHERE a.id % 10 = 0 AND a.price < b.price;
UPDATE orders SET price = price * 2 WHERE item LIKE '%7%';
SELECT sum(price), count(DISTINCT item) FROM orders;
