DROP TABLE IF EXISTS orders;
CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer NOT NULL, total decimal(10, 2) NOT NULL);
INSERT INTO orders VALUES (1, 1, 19.90), (2, 1, 250.00), (3, 3, 7.25), (4, 4, 42.00);
