"""The feeds that the settings ask for."""

import logging
import random

from schemas.errors import UserError
from schemas.settings.feeds import NEAR_BELT, FeedSettings
from stream.feeds.celestrak import CelesTrakFeed
from stream.feeds.feed import Feed
from stream.feeds.folder import FolderFeed
from stream.feeds.ledger import Ledger
from stream.feeds.space_track import Session, SpaceTrackSatcat, SpaceTrackSets

log = logging.getLogger(__name__)


def configured_feeds(settings: FeedSettings, ledger: Ledger, chance: random.Random) -> list[Feed]:
    feeds: list[Feed] = []
    if settings.uses_celestrak:
        feeds += [CelesTrakFeed(settings, query) for query in settings.celestrak.all_queries]
        feeds += [CelesTrakFeed(settings, query=None)] if settings.satcat else []
        if "active" in settings.celestrak.groups and not settings.uses_space_track:
            where = " away from the belt" if NEAR_BELT in settings.celestrak.all_queries else ""
            log.info("CelesTrak's `active` omits dead satellites and debris%s: an approach to one goes unseen", where)
    if settings.uses_space_track:
        # One SATCAT only: the providers spell some owners differently.
        session, has_satcat = Session(settings), settings.satcat and not settings.uses_celestrak
        feeds += [SpaceTrackSets(session, chance, describes_objects=has_satcat)]
        feeds += [SpaceTrackSatcat(session, chance)] if has_satcat else []
    if settings.folder:
        feeds += [FolderFeed(settings.folder, settings.folder_stale_hours, ledger)]
    if not feeds:
        raise UserError("No feed is on. Turn on CelesTrak, give a Space-Track login, or set `feeds.folder`.")
    return feeds
