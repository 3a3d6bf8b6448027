//! Headless Chromium, driven through its DevTools pipe with real keys and clicks.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Sandbox, testdata, tool};

/// What the tests of links need of a browser.
pub trait Tabs {
    /// In a new tab.
    fn open(&mut self, address: &str);
    /// The value of an expression, once the page is drawn. It may use what `observer.js` defines.
    fn see(&mut self, expression: &str) -> Value;
    /// The first such element whose text or title starts with `start`.
    fn click(&mut self, selector: &str, start: &str);
}

pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Value,
    last_id: u64,
}

impl Browser {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut chromium = sandbox.command("sh");
        // The pipe is descriptors 3 and 4.
        chromium.args(["-c", r#"exec "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh"]).arg(tool("chromium"));
        chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
        chromium.args(["--disable-background-networking", "--disable-component-update"]);
        chromium.args(["--disable-sync", "--remote-debugging-pipe", "about:blank"]);
        // It will not start as root otherwise.
        chromium.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        chromium.arg(format!("--user-data-dir={}", sandbox.temp_dir().display()));
        let mut process = chromium.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();

        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut texts = output.split(0).map_while(Result::ok);
            texts.try_for_each(|text| sender.send(serde_json::from_slice(&text).unwrap()))
        });
        Self { process, messages, session: Value::Null, last_id: 0 }
    }

    /// Panics if the page throws, or asks for anything but itself.
    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": params});
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let message = self.messages.recv_timeout(Duration::from_secs(120)).expect(method);
            assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
            if message["method"] == "Network.requestWillBeSent" {
                assert_eq!(message["params"]["type"], "Document", "{message}");
            }
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].clone();
            }
        }
    }

    pub fn resize(&mut self, width: u32) {
        let metrics =
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn use_colours(&mut self, scheme: &str) {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.call("Emulation.setEmulatedMedia", json!({"features": features}));
    }

    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            " " => (32, " "),
            "/" => (191, "/"),
            "ArrowDown" => (40, ""),
            "PageDown" => (34, ""),
            _ => (0, ""),
        };
        self.see("0");
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Selects from the start of one element to the end of another, and gives what is copied.
    pub fn copy(&mut self, from: &str, to: &str) -> Value {
        let ends = self.see(&format!("corners({from}, {to})"));
        for (kind, end) in [("mousePressed", 0), ("mouseMoved", 1), ("mouseReleased", 1)] {
            let (x, y) = (&ends[end][0], &ends[end][1]);
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
        self.see("getSelection().toString().trim()")
    }

    /// Replaces the search, a letter at a time.
    pub fn search(&mut self, text: &str) {
        self.click("#search", "");
        self.see("document.activeElement.select()");
        for letter in text.chars() {
            self.call("Input.insertText", json!({"text": letter}));
        }
    }
}

impl Tabs for Browser {
    fn open(&mut self, address: &str) {
        self.session = Value::Null;
        let tab = self.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        self.session = self.call("Target.attachToTarget", attach)["sessionId"].clone();
        for domain in ["Page.enable", "Runtime.enable", "Network.enable"] {
            self.call(domain, json!({}));
        }
        let source = testdata("report/observer.js");
        self.call("Page.addScriptToEvaluateOnNewDocument", json!({"source": source}));
        self.resize(1400);
        self.call("Page.navigate", json!({"url": address}));
    }

    fn see(&mut self, expression: &str) -> Value {
        let expression = format!("settled().then(() => {expression})");
        let request =
            json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        let answer = self.call("Runtime.evaluate", request);
        assert!(answer["exceptionDetails"].is_null(), "{answer}");
        answer["result"]["value"].clone()
    }

    fn click(&mut self, selector: &str, start: &str) {
        let point = self.see(&format!("middleOf({}, {})", json!(selector), json!(start)));
        for kind in ["mousePressed", "mouseReleased"] {
            let (x, y) = (&point[0], &point[1]);
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe is closed, which waiting does first.
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}
