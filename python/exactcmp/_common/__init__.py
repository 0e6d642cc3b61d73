"""What every layer uses: names, errors, versions, the cache, and safety across a fork."""
