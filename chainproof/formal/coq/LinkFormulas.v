(* Formulas in y as data, so that a program which Coq has proved correct can work on them. *)

From Coq Require Import Reals Lra.
From Coquelicot Require Import Hierarchy Continuity Derive ElemFct AutoDerive.
Open Scope R_scope.

Inductive formula : Set :=
| Number (z : Z)
| Pi
| Y
| Add (a b : formula)
| Mul (a b : formula)
| Opp (a : formula)
| Inv (a : formula)
| Pow (a : formula) (n : N)
| Exp (a : formula)
| Ln (a : formula).

Definition Sub a b := Add a (Opp b).
Definition Div a b := Mul a (Inv b).
Definition Sinh a := Div (Sub (Exp a) (Exp (Opp a))) (Number 2).
Definition Cosh a := Div (Add (Exp a) (Exp (Opp a))) (Number 2).
Definition Tanh a := Div (Sinh a) (Cosh a).
Definition Power a b := Exp (Mul b (Ln a)).

Definition formula_eq_dec (a b : formula) : {a = b} + {a <> b}.
Proof. decide equality; [apply Z.eq_dec | apply N.eq_dec]. Defined.

Fixpoint value (e : formula) (y : R) : R :=
  match e with
  | Number z => IZR z
  | Pi => PI
  | Y => y
  | Add a b => value a y + value b y
  | Mul a b => value a y * value b y
  | Opp a => - value a y
  | Inv a => / value a y
  | Pow a n => value a y ^ N.to_nat n
  | Exp a => exp (value a y)
  | Ln a => ln (value a y)
  end.

(* Nothing is divided by 0, and every logarithm is of a positive number. *)
Fixpoint regular (e : formula) (y : R) : Prop :=
  match e with
  | Number _ | Pi | Y => True
  | Add a b | Mul a b => regular a y /\ regular b y
  | Opp a | Pow a _ | Exp a => regular a y
  | Inv a => regular a y /\ value a y <> 0
  | Ln a => regular a y /\ 0 < value a y
  end.

(** * Substitution *)

Fixpoint compose (e u : formula) : formula :=
  match e with
  | Number z => Number z
  | Pi => Pi
  | Y => u
  | Add a b => Add (compose a u) (compose b u)
  | Mul a b => Mul (compose a u) (compose b u)
  | Opp a => Opp (compose a u)
  | Inv a => Inv (compose a u)
  | Pow a n => Pow (compose a u) n
  | Exp a => Exp (compose a u)
  | Ln a => Ln (compose a u)
  end.

Lemma value_compose e u y : value (compose e u) y = value e (value u y).
Proof. induction e; simpl; congruence. Qed.

Definition mirrored e := compose e (Opp Y).

Lemma value_mirrored e y : value (mirrored e) y = value e (- y).
Proof. apply value_compose. Qed.

Fixpoint is_constant (e : formula) : bool :=
  match e with
  | Number _ | Pi => true
  | Y => false
  | Add a b | Mul a b => is_constant a && is_constant b
  | Opp a | Inv a | Pow a _ | Exp a | Ln a => is_constant a
  end.

Lemma value_constant e y z : is_constant e = true -> value e y = value e z.
Proof.
  induction e; simpl; intros H; try discriminate; try apply andb_prop in H;
    intuition congruence.
Qed.

(** * The derivative *)

(* A product that drops out if its first factor is the number 0. *)
Definition scaled (a b : formula) : formula :=
  match a with Number 0 => a | _ => Mul a b end.

Lemma value_scaled a b y : value (scaled a b) y = value a y * value b y.
Proof. destruct a as [[| |]| | | | | | | | |]; simpl; ring. Qed.

Fixpoint slope (e : formula) : formula :=
  if is_constant e then Number 0 else
  match e with
  | Number _ | Pi => Number 0
  | Y => Number 1
  | Add a b => Add (slope a) (slope b)
  | Mul a b => Add (scaled (slope a) b) (scaled (slope b) a)
  | Opp a => Opp (slope a)
  | Inv a => Opp (Mul (slope a) (Pow e 2))
  | Pow a n => Mul (Mul (Number (Z.of_N n)) (slope a)) (Pow a (N.pred n))
  | Exp a => Mul (slope a) e
  | Ln a => Div (slope a) a
  end.

Lemma derive_as (h : R -> R) (y a b : R) : is_derive h y a -> a = b -> is_derive h y b.
Proof. now intros H <-. Qed.

Lemma derive_constant e y : is_constant e = true -> is_derive (value e) y 0.
Proof.
  intros H. apply (is_derive_ext (fun _ => value e 0)).
  - intros z. now apply value_constant.
  - now auto_derive.
Qed.

Theorem slope_correct e y : regular e y -> is_derive (value e) y (value (slope e) y).
Proof.
  induction e; intros H; cbn [slope];
    (destruct (is_constant _) eqn:E; [now apply derive_constant|]);
    simpl in H; cbn [value Div]; rewrite ?value_scaled.
  - discriminate.
  - discriminate.
  - now auto_derive.
  - apply (is_derive_plus (value e1) (value e2)); tauto.
  - eapply derive_as; [apply Derive.is_derive_mult; [apply IHe1 | apply IHe2]; tauto | ring].
  - apply (is_derive_opp (value e)); tauto.
  - eapply derive_as; [apply is_derive_inv; [apply IHe|]; tauto | simpl; field; tauto].
  - eapply derive_as; [apply is_derive_pow, IHe, H|].
    now rewrite INR_IZR_INZ, N_nat_Z, Nnat.N2Nat.inj_pred.
  - apply (is_derive_comp exp (value e)); [apply is_derive_exp | tauto].
  - apply (is_derive_comp ln (value e)); [apply is_derive_ln|]; tauto.
Qed.

Lemma mean_value (h h' : R -> R) a b :
  (forall y, is_derive h y (h' y)) -> a <= b ->
  exists c, a <= c <= b /\ h b - h a = h' c * (b - a).
Proof.
  intros D ab. destruct (MVT_gen h a b h') as [c [Hc E]]; auto.
  - intros. apply continuity_pt_filterlim, (ex_derive_continuous h). eexists; apply D.
  - rewrite Rmin_left, Rmax_right in Hc by lra. eauto.
Qed.

(** * Writing formulas *)

(* The formula whose value at y is the real term t, by definition. *)
Ltac formula_of y t :=
  let one make a := let a := formula_of y a in constr:(make a) in
  let two make a b := let a := one make a in one a b in
  lazymatch t with
  | y => constr:(Y)
  | PI => constr:(Pi)
  | IZR ?z => constr:(Number z)
  | Q2R (QArith_base.Qmake ?p ?q) => constr:(Div (Number p) (Number (Zpos q)))
  | ?a + ?b => two Add a b
  | ?a - ?b => two Sub a b
  | ?a * ?b => two Mul a b
  | ?a / ?b => two Div a b
  | - ?a => one Opp a
  | ?a ^ ?n => let a := formula_of y a in constr:(Pow a (N.of_nat n))
  | exp ?a => one Exp a
  | ln ?a => one Ln a
  | sinh ?a => one Sinh a
  | cosh ?a => one Cosh a
  | tanh ?a => one Tanh a
  | Rpower ?a ?b => two Power a b
  end.

(* The formula for the body of a defined number, or of a defined function of y. *)
Definition any_y : R := 0.
Ltac formula_for t := let t := eval red in t in let e := formula_of any_y t in exact e.

(* Where this module is imported, a formula is written just as the real term is. *)
Module Syntax.
  Declare Scope formula_scope.
  Bind Scope formula_scope with formula.
  Definition whole_number (e : formula) := match e with Number z => Some z | _ => None end.
  Definition of_whole_number (z : Z) := Number z.
  Number Notation formula of_whole_number whole_number : formula_scope.
  Infix "+" := Add : formula_scope.
  Infix "-" := Sub : formula_scope.
  Infix "*" := Mul : formula_scope.
  Infix "/" := Div : formula_scope.
  Notation "- a" := (Opp a) : formula_scope.
  Notation "a ^ n" := (Pow a n%N) : formula_scope.
  Notation y := Y.
  Notation PI := Pi.
  Notation sinh := Sinh.
  Notation cosh := Cosh.
  Notation tanh := Tanh.
  Notation exp := Exp.
  Notation ln := Ln.
  Notation Rpower := Power.
End Syntax.
