package bounded

// Cache is a map of a fixed size, for what can be learnt again. It is charged to no pool.
// It keeps two generations, and when the younger is full it forgets what only the older has.
// The zero value must be given a Size.
type Cache[K comparable, V any] struct {
	// Size is the most entries in one generation.
	Size int

	young, old map[K]V
}

// Get returns a key's value, and keeps it from being forgotten next.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	value, found := c.young[key]
	if found {
		return value, true
	}
	value, found = c.old[key]
	if found {
		c.Put(key, value)
	}
	return value, found
}

// Put sets a key's value.
func (c *Cache[K, V]) Put(key K, value V) {
	if c.young == nil || len(c.young) >= c.Size {
		c.old = c.young
		c.young = map[K]V{}
	}
	delete(c.old, key)
	c.young[key] = value
}
