"""Count the events in a region of interest, in the manner of a ctools script.

It knows nothing of rtapipe: it reads `run.xml` by parameter name, writes its product to the
results folder, and leaves its values in `result.json`. It needs only astropy.
"""

import argparse
import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.time import Time, TimeDelta
from astropy.utils import iers


def read_parameters(path):
    root = ElementTree.parse(path).getroot()
    return root.get("id"), {element.get("name"): element.attrib for element in root}


def count(path, start, stop, region, energy):
    events, header = fits.getdata(path, "EVENTS", header=True)
    scale = header["TIMESYS"].lower()
    zero = Time(header["MJDREFI"], header["MJDREFF"], format="mjd", scale=scale)
    mjd = (zero + TimeDelta(events["TIME"].astype(float), format="sec")).utc.mjd
    centre = SkyCoord(float(region["ra"]), float(region["dec"]), unit="deg")
    where = SkyCoord(events["RA"].astype(float), events["DEC"].astype(float), unit="deg")
    inside = (
        (where.separation(centre).deg < float(region["radius"])) & (mjd >= start) & (mjd < stop)
    )
    low, high = float(energy["emin"]), float(energy["emax"])
    return int(np.sum(inside & (events["ENERGY"] >= low) & (events["ENERGY"] < high)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-runconf", required=True, help="the job's run.xml")
    run_id, parameters = read_parameters(parser.parse_args().runconf)
    iers.conf.auto_download = False
    region, window = parameters["RegionOfInterest"], parameters["TimeIntervals"]

    counts = 0
    for name, delivery in parameters.items():
        if name.startswith("EventList"):  # each may be read only between its own tmin and tmax
            start = max(float(window["tmin"]), float(delivery["tmin"]))
            stop = min(float(window["tmax"]), float(delivery["tmax"]))
            try:
                counts += count(delivery["file"], start, stop, region, parameters["Energy"])
            except (OSError, KeyError, TypeError) as error:
                sys.exit(f"{delivery['file']} is not a whole event list: {error}")

    folders = parameters["DirectoryList"]
    results = ElementTree.Element("source_library")
    ElementTree.SubElement(results, "source", runid=run_id, counts=str(counts))
    Path(folders["results"]).mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(results).write(
        f"{folders['results']}{folders['runprefix']}_results.xml"
    )
    Path("result.json").write_text(json.dumps({"counts": counts}))


if __name__ == "__main__":
    main()
