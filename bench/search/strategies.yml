# Invented bugs, written and labelled by a model. Each pair is one strategy in two wordings; two pairs under one bug
# are different strategies. The threshold is chosen on `calibration` alone.
calibration:
  an empty cart crashes:
    - - Give the reduce call in total() an initial value of zero, so an empty list sums to 0.
      - Pass 0 as the starting accumulator of reduce in total(), which makes empty input return 0.
    - - Have the checkout page skip the call to total() when the cart has no items.
      - In the checkout page, check for an empty cart first and do not call total() at all.
    - - The cart loader returns undefined for a new session; make it return an empty array.
      - Make loadCart give back [] instead of undefined when the session is new.
    - - Keep a running sum that addItem and removeItem update, and drop the recomputation.
      - Stop recomputing the total, and maintain it incrementally whenever an item is added or removed.
  dates are a day early:
    - - Parse date-only strings as local time rather than UTC in parseDate.
      - parseDate treats a string with no time as UTC midnight; interpret it in the local zone instead.
    - - Format dates with the UTC getters in formatDate, so display matches what was stored.
      - Use getUTCDate and its siblings when formatting, so the shown day equals the stored one.
    - - Store the column as a DATE instead of a timestamp, so no time zone applies.
      - Change the database column type from timestamp to plain DATE to take time zones out of it.
    - - Add days by calendar arithmetic, not by 24 hours, which breaks at daylight saving changes.
      - addDays adds 86,400 seconds and slips across DST; increment the calendar day instead.
  stale results after an update:
    - - Invalidate the cache entry in update() after the write commits.
      - Once update() has committed its write, evict the matching key from the cache.
    - - Include the record's version in the cache key, so old entries are never hit.
      - Build cache keys from id plus version number, making outdated entries unreachable.
    - - Return a deep copy from the cache, since callers mutate the shared object.
      - Callers modify the cached object in place, so clone it deeply before handing it out.
    - - Read from the primary database after a write, because the replica lags.
      - Replica lag is the cause; route reads that follow a write to the primary.
  CSV fields with quotes are split:
    - - Track whether the tokenizer is inside quotes, and ignore commas while it is.
      - Add an in-quotes state to the tokenizer so that a comma within a quoted field is not a separator.
    - - Make the writer double any quote character inside a field.
      - Escape embedded quotes on output by writing each one twice in the CSV writer.
    - - Strip the byte order mark before parsing, as it hides the first field's opening quote.
      - Remove a leading BOM from the input, which stops the first quote from being recognised.
    - - Fix delimiter sniffing, which picks a semicolon when one occurs in the header.
      - The delimiter detector wrongly chooses semicolons seen in the header row; correct its guess.
  a zero Float equals False:
    - - In Float.__eq__, test for Boolean operands before the shortcut for zero.
      - Move the isinstance Boolean check above the zero special case in Float.__eq__.
    - - Stop sympify from converting False to a number in strict mode.
      - Under strict sympification, leave Python booleans alone rather than turning them into numbers.
    - - Define __bool__ on BooleanFalse to raise, so that it cannot be taken for zero.
      - Make truth-testing BooleanFalse an error, which prevents it being treated as 0.
    - - Have the Float constructor return the Zero singleton for 0.0.
      - Normalise Float(0.0) to S.Zero at construction time.
  uploads hang on retry:
    - - Reopen the file stream for each retry, because the first try has consumed it.
      - The body stream is exhausted after one try, so create a fresh stream per retry.
    - - Release the pooled connection in a finally block when a request fails.
      - Failed requests leak their connection; always return it to the pool with try/finally.
    - - Cap the exponential backoff, which overflows into a very long sleep.
      - Put an upper limit on the retry delay so that doubling it cannot make it sleep for ages.
    - - Recompute Content-Length after compression, so the server does not wait for more bytes.
      - Set the Content-Length header from the compressed size; the server is waiting on missing data.
held_out:
  the last page repeats an item:
    - - Add the id as a tie-breaker in the ORDER BY, so that the sort is stable.
      - Rows with equal timestamps come back in any order; sort by id as a second key.
    - - Compute the offset as (page - 1) * size, since pages are numbered from one.
      - Pages are 1-based, so subtract one from the page number before multiplying by the page size.
    - - Make the cursor comparison exclusive, using greater-than in place of greater-or-equal.
      - Change >= to > in the cursor filter so that the boundary row is excluded.
    - - Add DISTINCT to the query, since the join with tags duplicates rows.
      - The tags join yields duplicate rows, so select distinct ones.
  a flag in the config file is ignored:
    - - Merge the defaults first and the user's file last, so that the file wins.
      - Reverse the merge order so that values from the user's config override the defaults.
    - - Use ?? rather than || when reading options, so that false is kept.
      - An explicit false is lost to the || fallback; switch to nullish coalescing for options.
    - - Convert kebab-case keys to camelCase when the file is loaded.
      - Normalise dashed option names into camel case in the config loader.
    - - Look for the config file in parent directories, not only the working one.
      - Walk up from the current directory to find the configuration file.
  the worker pool deadlocks at shutdown:
    - - Close the jobs channel before waiting on the WaitGroup in Stop.
      - In Stop, call close on the job channel first and only then wg.Wait.
    - - Unlock the mutex before invoking callbacks, which re-enter the pool.
      - Callbacks call back into the pool while the lock is held; run them after releasing it.
    - - Have workers select on the context when sending results, so they exit if nobody reads.
      - Wrap the send of each result in a select with ctx.Done, letting workers quit without a reader.
    - - Defer wg.Done and recover, so that a panicking job still counts as finished.
      - A panic in a job skips wg.Done; put it in a deferred function that also recovers.
  accented names are not found:
    - - Normalise both the query and the indexed names to Unicode NFC.
      - Apply NFC normalisation to names at indexing and to the search text.
    - - Decode the query string as UTF-8 instead of Latin-1 in the request handler.
      - The handler reads URL parameters as Latin-1; make it decode them as UTF-8.
    - - Widen the tokenizer's word pattern to match any Unicode letter.
      - The word regex accepts only ASCII letters; let the tokenizer take letters of all scripts.
    - - Give the name column an accent-insensitive collation.
      - Change the collation of the names column to one that ignores accents.
  a list item keeps another's state:
    - - Key the list's rows by item id rather than by array index.
      - Replace the index used as the React key with each item's stable id.
    - - Add the item prop to the effect's dependency array, so that it runs again.
      - The useEffect misses item among its dependencies; list it there so the effect re-runs.
    - - Copy the array in the reducer instead of splicing it in place.
      - The reducer mutates state with splice; return a new array.
    - - Lift the row's editing state up into the parent list component.
      - Move the edit state out of each row and hold it in the parent.
  invoice totals are off by a cent:
    - - Hold amounts as integer cents rather than floating-point dollars.
      - Replace float money values with whole numbers of cents.
    - - Round once on the final total, not on each line.
      - Drop the per-line rounding and round only the invoice's sum.
    - - Apply the discount before tax rather than after it.
      - Subtract discounts first, then calculate tax on what remains.
    - - Use half-up rounding in place of banker's rounding.
      - round() goes half to even; switch to ROUND_HALF_UP.
