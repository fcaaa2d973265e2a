/**
 * The lakepress compaction scheduler.
 *
 * <p>{@link lakepress.Lakepress} answers questions about one snapshot. A service keeps a {@link
 * lakepress.Scheduler}, implements {@link lakepress.Host}, and lets a {@link lakepress.Driver} join
 * the two.
 *
 * <p>Ids and versions are unsigned, and use all 64 bits of a {@code long}. Times are milliseconds.
 */
package lakepress;
