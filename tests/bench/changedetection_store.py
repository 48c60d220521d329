"""Makes a changedetection.io store in this folder. The arguments are a notification URL and the URLs to watch."""

import os
import sys

from changedetectionio.store import ChangeDetectionStore

hook, *urls = sys.argv[1:]
# Its default watches are on public sites.
store = ChangeDetectionStore(datastore_path=os.getcwd(), include_default_watches=False)
store.data["settings"]["application"].update(notification_urls=[hook], api_access_token_enabled=False)
for url in urls:
    store.add_watch(url)
store.commit()
