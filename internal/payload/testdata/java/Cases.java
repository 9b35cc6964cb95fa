// Writes the streams in this folder. Run it here: java Cases.java
import java.io.*;
import java.math.*;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

public class Cases {
    enum State { NEW, PAID { @Override public String toString() { return "paid!"; } } }

    static class Entity implements Serializable { long id = 7; String createdBy = "ann"; }

    record Line(String sku, int count) implements Serializable {}

    static class Order extends Entity {
        long id = 1234567890123456789L;
        String item = "\u9f99\u4e95\u8336 \ud83c\udf75\0";
        State state = State.PAID;
        BigDecimal price = new BigDecimal("536.30");
        Date at = new Date(1798219110123L);
        List<Line> lines = new ArrayList<>(List.of(new Line("sku-1", 2), new Line("sku-2", 1)));
        Line first = lines.get(0);
        byte[] json = "{\"city\":\"x\"}".getBytes(StandardCharsets.UTF_8);
        String note;
        transient String password = "unwritten";
    }

    static class Primitives implements Serializable {
        boolean z = true; byte b = -1; char c = '\u8336'; short s = -2; int i = -3; long j = Long.MIN_VALUE; float f = 0.1f; double d = 536.3;
        int[][] grid = {{1, 2}, {}}; char[] chars = {'h', 'i'}; byte[] bytes = {0, -1}; String[] words = {"a", null}; double[] odd = {Double.NaN, 1e300};
    }

    static class Node implements Serializable { Node left, right; int n; }

    static class Tagged extends HashMap<String, Integer> { String owner = "ann"; }

    static class Custom implements Serializable {
        int kept = 1;
        private void writeObject(ObjectOutputStream out) throws IOException { out.defaultWriteObject(); out.writeObject("more"); }
    }

    static class NoFields implements Serializable {
        int count = 7; String name = "x";
        private void writeObject(ObjectOutputStream out) throws IOException { out.writeInt(count); out.writeObject(name); }
    }

    public static class External implements Externalizable {
        public void writeExternal(ObjectOutput out) throws IOException { out.writeShort(1); out.writeObject("inside"); }
        public void readExternal(ObjectInput in) {}
    }

    static class Handler implements java.lang.reflect.InvocationHandler, Serializable {
        public Object invoke(Object proxy, java.lang.reflect.Method method, Object[] args) { return null; }
    }

    static Map<String, Object> named(Object... pairs) {
        var map = new LinkedHashMap<String, Object>();
        for (int i = 0; i < pairs.length; i += 2) map.put((String) pairs[i], pairs[i + 1]);
        return map;
    }

    static void write(String name, Object... objects) throws IOException {
        try (var out = new ObjectOutputStream(new FileOutputStream(name + ".ser"))) {
            for (Object object : objects) {
                if (object == objects[objects.length - 1] && objects.length > 1) out.reset();
                out.writeObject(object);
            }
        }
    }

    static Node chain(int length, boolean twice) {
        Node node = null;
        for (int i = 0; i < length; i++) {
            Node parent = new Node();
            parent.left = node;
            parent.right = twice ? node : null;
            parent.n = i;
            node = parent;
        }
        return node;
    }

    public static void main(String[] args) throws Exception {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        write("order", new Order());
        write("primitives", new Primitives());

        var two = List.of(1, 2);
        var stack = new Stack<Integer>();
        stack.addAll(two);
        write("lists", named("array", new ArrayList<>(two), "linked", new LinkedList<>(two), "deque", new ArrayDeque<>(two),
            "hash", new HashSet<>(two), "linkedHash", new LinkedHashSet<>(two), "tree", new TreeSet<>(two), "vector", new Vector<>(two), "stack", stack,
            "priority", new PriorityQueue<>(two), "copied", new CopyOnWriteArrayList<>(two), "copiedSet", new CopyOnWriteArraySet<>(two),
            "queue", new ConcurrentLinkedQueue<>(two), "blocking", new LinkedBlockingQueue<>(two), "asList", Arrays.asList(1, 2), "of", two,
            "streamed", two.stream().toList(), "unmodifiable", Collections.unmodifiableList(new ArrayList<>(two)),
            "synchronized", Collections.synchronizedSet(new TreeSet<>(two))));

        var one = Map.of("k", 1);
        var properties = new Properties();
        properties.putAll(one);
        write("maps", named("hash", new HashMap<>(one), "linked", new LinkedHashMap<>(one), "tree", new TreeMap<>(one), "table", new Hashtable<>(one),
            "properties", properties, "concurrent", new ConcurrentHashMap<>(one), "skipList", new ConcurrentSkipListMap<>(one), "of", one,
            "identity", new IdentityHashMap<>(one), "singleton", Collections.singletonMap("k", 1), "unmodifiable", Collections.unmodifiableMap(new HashMap<>(one))));

        var tagged = new Tagged();
        tagged.put("k", 1);
        write("collections", named("emptyList", Collections.emptyList(), "emptyMap", Collections.emptyMap(), "single", Collections.singleton("a"),
            "enumSet", EnumSet.allOf(State.class), "enumMap", new EnumMap<>(Map.of(State.PAID, 1)), "numberKeys", new TreeMap<>(Map.of(7L, "a")),
            "nullKey", Collections.singletonMap(null, 1), "objectKeys", Map.of(new Line("sku-1", 2), 3), "subclass", tagged));

        write("scalars", named("boxed", List.of(true, 'c', (byte) 1, (short) 2, 3, 4L, 0.5f, 0.25), "big", new BigInteger("-123456789012345678901234567890"),
            "asText", BigInteger.valueOf(0x3078), "zero", BigDecimal.ZERO, "small", new BigDecimal("-0.005"), "scaled", new BigDecimal("1.2E+10"),
            "uuid", UUID.fromString("f81d4fae-7dec-11d0-a765-00a0c91e6bf6"), "builder", new StringBuilder("ab"), "buffer", new StringBuffer("cd"),
            "atomic", List.of(new AtomicInteger(1), new AtomicLong(2), new AtomicBoolean(true)), "locale", Locale.CHINA,
            "currency", Currency.getInstance("CNY"), "uri", java.net.URI.create("urn:x"), "type", String.class));

        var local = LocalDateTime.of(2026, 12, 25, 17, 18, 30, 120_000_000);
        var calendar = Calendar.getInstance();
        calendar.setTimeInMillis(1798219110000L);
        write("times", named("timestamp", java.sql.Timestamp.valueOf("2026-12-25 17:18:30.123456"), "sqlDate", java.sql.Date.valueOf("2026-12-25"),
            "calendar", calendar, "instant", local.toInstant(ZoneOffset.UTC), "date", local.toLocalDate(), "local", local,
            "hour", LocalTime.of(9, 0), "minute", LocalTime.of(9, 10), "second", LocalTime.of(9, 10, 20),
            "zoned", local.atZone(ZoneId.of("Asia/Shanghai")), "offset", local.atOffset(ZoneOffset.ofHoursMinutes(-3, -30)),
            "zone", ZoneId.of("Asia/Shanghai"), "duration", Duration.ofMillis(-1500), "whole", Duration.ofSeconds(10), "period", Period.of(1, 2, 3),
            "year", Year.of(2026), "month", YearMonth.of(2026, 2), "day", MonthDay.of(2, 3)));

        var proxy = java.lang.reflect.Proxy.newProxyInstance(Cases.class.getClassLoader(), new Class<?>[] {Runnable.class}, new Handler());
        write("custom", named("custom", new Custom(), "noFields", new NoFields(), "external", new External(), "proxy", proxy));
        write("several", "a", new Line("sku-1", 2), new Line("sku-2", 1));
        write("long", "x".repeat(65_536));

        Node ring = chain(2, false);
        ring.left.left = ring;
        write("cycle", ring);
        write("deep", chain(300, false));
        write("doubling", chain(100, true));
    }
}
